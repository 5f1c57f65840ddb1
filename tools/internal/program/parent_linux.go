package program

import "syscall"

// endWithParent covers the case that the runner is killed before it can end the program.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
