//go:build unix && !linux

package program

import "syscall"

// endWithParent does nothing, since only Linux can signal a child when its parent dies.
func endWithParent(*syscall.SysProcAttr) {}
