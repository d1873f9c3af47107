//go:build !linux

package testcluster

import "syscall"

// dieWithParent needs Linux. Elsewhere only Stop ends a server.
func dieWithParent() *syscall.SysProcAttr { return nil }
