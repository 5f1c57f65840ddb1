package bundle

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// tryLock opens a file that no one else may open, and that Windows removes once it is closed.
func tryLock(dir string) (lock io.Closer, isTaken bool, err error) {
	name := filepath.Join(dir, recordDir+".lock")
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, false, err
	}
	const unshared = 0
	handle, err := windows.CreateFile(wide, windows.GENERIC_WRITE, unshared, nil,
		windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if err != nil {
		// Access is denied for the moment in which the last run's file is being removed.
		_, absent := os.Lstat(name)
		isGoing := errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(absent, os.ErrNotExist)
		return nil, isGoing || errors.Is(err, windows.ERROR_SHARING_VIOLATION), &os.PathError{Op: "lock", Path: name, Err: err}
	}
	return os.NewFile(uintptr(handle), name), false, nil
}
