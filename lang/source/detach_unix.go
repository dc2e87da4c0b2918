//go:build unix

package source

import (
	"os/exec"
	"syscall"
)

// detach takes the terminal away from git, as ssh would open it to ask a question. It also
// makes a cancellation reach the ssh or HTTP helper that git waits for.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
