// Package gittest makes real Git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Repo is a repository with a work tree, on the branch main.
type Repo struct {
	Dir string
	t   testing.TB
}

// New skips the test if git is not installed. It hides the user's Git settings and cache.
func New(t testing.TB) *Repo {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "WEIR_CACHE_DIR": t.TempDir(),
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		t.Setenv(name, value)
	}
	r := &Repo{Dir: t.TempDir(), t: t}
	r.Git("init", "--initial-branch=main")
	return r
}

// URL is the repository's file: address.
func (r *Repo) URL() string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(r.Dir), "/") }

// Git runs a command, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", r.Dir}, args...)...).CombinedOutput()
	require.NoError(r.t, err, "git %v: %s", args, out)
	return strings.TrimSpace(string(out))
}

// Write puts a file into the work tree.
func (r *Repo) Write(name, text string) {
	r.t.Helper()
	name = filepath.Join(r.Dir, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(r.t, os.WriteFile(name, []byte(text), 0o644))
}

// Commit writes files, commits the whole work tree, and returns the commit's id.
func (r *Repo) Commit(subject string, files map[string]string) string {
	r.t.Helper()
	for name, text := range files {
		r.Write(name, text)
	}
	r.Git("add", "--all")
	r.Git("commit", "--allow-empty", "--message", subject)
	return r.Git("rev-parse", "HEAD")
}
