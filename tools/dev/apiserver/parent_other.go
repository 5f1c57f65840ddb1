//go:build !linux

package apiserver

import "syscall"

func endsWithParent() *syscall.SysProcAttr { return nil }
