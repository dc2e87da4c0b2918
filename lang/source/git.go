// Package source reads projects and modules from Git.
//
// It runs the user's own git, so that their credential helpers, SSH settings and URL
// rewrites apply. Text from a project never becomes an option or a transport that runs
// commands, and a password in a URL is kept out of every error.
package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// ErrNoGit is the error of whatever needs Git on a machine without it.
var ErrNoGit = errors.New("git is not installed, or not on the PATH")

// git runs commands in one directory.
type git struct {
	dir string
	env []string
	// interactive lets git and ssh ask for a password on the terminal.
	interactive bool
}

// repositoryVariables are set inside Git's hooks, and would point every command at the hook's repository.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_PREFIX", "GIT_NAMESPACE", "GIT_SHALLOW_FILE",
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs", "--no-replace-objects", "-c", "protocol.ext.allow=never"}, args...)...)
	cmd.Dir, cmd.WaitDelay, cmd.Stderr = g.dir, time.Second, &bytes.Buffer{}
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryVariables, name)
	})
	cmd.Env = append(append(cmd.Env, "LC_ALL=C"), g.env...)
	if !g.interactive {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
			"SSH_ASKPASS_REQUIRE="+cmp.Or(os.Getenv("SSH_ASKPASS_REQUIRE"), "never"))
		detach(cmd)
	}
	return cmd
}

// run returns a command's output, without its last line break.
func (g git) run(ctx context.Context, args ...string) (string, error) {

	out, err := g.output(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

func (g git) output(ctx context.Context, args ...string) (string, error) {
	cmd := g.command(ctx, args...)
	out, err := cmd.Output()
	// An ssh connection that is kept for reuse holds the pipes open.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", failure(ctx, cmd, err)
	}
	return string(out), nil
}

// failure turns what git said into one line.
func failure(ctx context.Context, cmd *exec.Cmd, err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return ErrNoGit
	}
	if ctx.Err() != nil {
		return fmt.Errorf("git did not finish: %w", ctx.Err())
	}
	said := strings.NewReplacer("fatal: ", "", "error: ", "").Replace(cmd.Stderr.(*bytes.Buffer).String())
	return errors.New("git: " + Redact(strings.TrimSuffix(cmp.Or(strings.Join(strings.Fields(said), " "), err.Error()), ".")))
}
