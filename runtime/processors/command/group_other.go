//go:build !unix

package command

import (
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return nil }

// killGroup reaches only the program itself here.
func killGroup(leader *os.Process) error { return leader.Kill() }
