// Package yamltext turns users' files into YAML documents that are safe to hand to kustomize.
package yamltext

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rules_krm/tools/internal/diag"
)

// Decode returns a file's text as UTF-8 with LF line ends and no byte order mark.
func Decode(file string, content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, diag.Site{File: file}.Wrap(err)
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	if isText(text) {
		return text, nil
	}
	site := diag.Site{File: file}
	for line := range bytes.Lines(text) {
		if site.Line++; !isText(line) {
			break
		}
	}
	return nil, site.Errorf("the file is not UTF-8 text, nor UTF-16 with a byte order mark").WithCure("Save it as UTF-8.")
}

func isText(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }
