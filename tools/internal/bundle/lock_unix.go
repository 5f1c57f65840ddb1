//go:build unix

package bundle

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// tryLock locks the directory itself, so that no file is left for git to find.
func tryLock(dir string) (lock io.Closer, isTaken bool, err error) {
	opened, err := os.Open(dir)
	if err != nil {
		return nil, false, err
	}
	if err := syscall.Flock(int(opened.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = opened.Close()
		return nil, errors.Is(err, syscall.EWOULDBLOCK), &os.PathError{Op: "lock", Path: dir, Err: err}
	}
	return opened, false, nil
}
