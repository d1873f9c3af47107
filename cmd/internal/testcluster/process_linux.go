package testcluster

import "syscall"

// dieWithParent has the kernel kill a server when the tests panic, time out or are killed.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
