package secrets

import (
	"encoding/json"
	"os"
)

// Hidden is what the golden of a sensitive build leaves out, and so must all that is made from its output.
type Hidden struct {
	// Values are bytes, since JSON would change text that is not UTF-8.
	Values [][]byte `json:"values"`
	// Hashes are the suffixes that kustomize computed from those values.
	Hashes []string `json:"hashes"`
}

// AddFile takes the values of a file that holds a Hidden, and returns its hashes.
func (s *Set) AddFile(file string) ([]string, error) {
	var hidden Hidden
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &hidden)
	}
	for _, value := range hidden.Values {
		s.Add(string(value))
	}
	return hidden.Hashes, err
}
