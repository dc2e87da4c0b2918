//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const reloadedProject = `project "p" {}
flow "f" {
  processor "listen_http" "in" { address = "127.0.0.1:0" }
  module "m" {
    source = "./m"
    inputs = { in = [in.success] }
  }
  processor "put_file" "out" {
    from        = [module.m.out]
    path        = "{{ attr.name }}.txt"
    on_conflict = "append"
    enabled     = false
  }
}
`

const reloadedModule = `input "in" {}
processor "update_attribute" "name" {
  from = [input.in]
  set  = { name = file("${path.module}/name.expr") }
}
output "out" { from = [name.success] }
`

func TestRunFollowsItsFilesAndLosesNothing(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "m"), 0o700))
	save := func(name, text string) { // as an editor does
		draft := filepath.Join(dir, ".draft")
		require.NoError(t, os.WriteFile(draft, []byte(text), 0o600))
		require.NoError(t, os.Rename(draft, filepath.Join(dir, name)))
	}
	save("main.hcl", reloadedProject)
	save("m/main.hcl", reloadedModule)
	save("m/name.expr", "'first'")

	run := exec.CommandContext(t.Context(), "weir", "run", dir, "--log-format", "json")
	stderr, err := run.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, run.Start())
	log := bufio.NewScanner(stderr)
	await := func(text string) {
		t.Helper()
		for log.Scan() && !strings.Contains(log.Text(), text) {
			continue
		}
		require.Contains(t, log.Text(), text)
	}
	await(`"url"`)
	var listening struct{ URL string }
	require.NoError(t, json.Unmarshal(log.Bytes(), &listening))
	// A listener that was reopened would have another port.
	send := func(line string) { require.Equal(t, http.StatusOK, post(t, listening.URL, line+"\n")) }
	send("1")

	save("main.hcl", reloadedProject+"flow {")
	await("the old definition runs on")
	await("main.hcl line 15")
	send("2")

	save("main.hcl", strings.Replace(reloadedProject, `"p"`, `"q"`, 1))
	await("the project is now called q")

	save("main.hcl", reloadedProject)
	await("reloaded: no changes")

	save("m/name.expr", "'second'")
	await("reloaded: 1 to change")
	send("3")

	save("main.hcl", strings.NewReplacer(`"out" {`, `"write" {`, "false", "true").Replace(reloadedProject))
	await("It leaves 3 queued FlowFiles")
	save("moved.hcl", "moved {\n  from = \"f.out\"\n  to = \"f.write\"\n}\n")
	await("reloaded: 1 to release")

	require.NoError(t, run.Process.Signal(syscall.SIGTERM))
	_, _ = io.Copy(io.Discard, stderr)
	require.NoError(t, run.Wait())
	require.Equal(t, "1\n2\n", readText(t, dir, "first.txt"))
	require.Equal(t, "3\n", readText(t, dir, "second.txt"))
}
