// Package archives reads the txtar files of tests. It is apart from harness, so that tools/kube does not require its module.
package archives

import "golang.org/x/tools/txtar"

// Unpack returns the files of a txtar archive.
func Unpack(archive string) map[string]string {
	files := map[string]string{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}
