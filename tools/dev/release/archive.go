package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// An archive holds files by their names. It keeps no owner, time or umask.
type archive map[string]entry

type entry struct {
	content    string
	executable bool
}

func (a archive) add(name, file string) error {
	content, err := os.ReadFile(file)
	a[name] = entry{string(content), strings.HasPrefix(string(content), "#!")}
	return err
}

func (a archive) pack(top string) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	writer := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(a)) {
		header := &tar.Header{
			Name: top + "/" + name, Size: int64(len(a[name].content)), Mode: 0o644,
			ModTime: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC),
		}
		if a[name].executable {
			header.Mode = 0o755
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := io.WriteString(writer, a[name].content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(writer.Close(), compressor.Close())
	return packed.Bytes(), err
}
