//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/control"
)

const deployedProject = `parameter "name" { default = "out" }
flow "f" {
  processor "get_file" "in" {
    directory = "inbox"
    settle    = "100ms"
    every     = "100ms"
  }
  processor "put_file" "out" {
    from = [in.success]
    path = "${param.name}.txt"
  }
}
`

// deployment is deployedProject with a server, for what a script cannot say.
type deployment struct {
	*loopbackServer
	t                     *testing.T
	projectDir, serverDir string
}

func newDeployment(t *testing.T) *deployment {
	t.Parallel()
	d := &deployment{t: t, projectDir: t.TempDir(), serverDir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(d.projectDir, "main.hcl"), []byte(deployedProject), 0o600))
	require.NoError(t, os.Mkdir(filepath.Join(d.serverDir, "inbox"), 0o700))
	var err error
	d.loopbackServer, err = serveIn(d.serverDir)
	require.NoError(t, err)
	t.Cleanup(d.kill)
	return d
}

func (d *deployment) weir(args ...string) *exec.Cmd {
	command := exec.CommandContext(d.t.Context(), "weir", args...)
	command.Dir, command.Env = d.projectDir, append(os.Environ(), "WEIR_ADDR="+d.address, "WEIR_TOKEN="+d.token, "WEIR_CA_CERT=")
	return command
}

func (d *deployment) output(args ...string) string {
	var stderr bytes.Buffer
	command := d.weir(args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(d.t, err, "%s%s", stdout, &stderr)
	return string(stdout)
}

func (d *deployment) queued() (listed []control.FlowFile) {
	require.NoError(d.t, json.Unmarshal([]byte(d.output("queue", "list", "f.out", "--format", "json")), &listed))
	return listed
}

// arrive gives the source a file, and returns its id once it is queued.
func (d *deployment) arrive(name, content string) string {
	require.NoError(d.t, os.WriteFile(filepath.Join(d.serverDir, "inbox", name), []byte(content), 0o600))
	for started := time.Now(); time.Since(started) < hangLimit; time.Sleep(50 * time.Millisecond) {
		listed := d.queued()
		if i := slices.IndexFunc(listed, func(f control.FlowFile) bool { return f.Attributes["filename"] == name }); i >= 0 {
			return listed[i].ID
		}
	}
	d.t.Fatalf("%q was never queued", name)
	return ""
}

func TestOfRacingAppliesFromOneBaseExactlyOneWins(t *testing.T) {
	d := newDeployment(t)
	d.output("apply", "--auto-approve")
	said, failures := make([][]byte, 6), make([]error, 6)
	for i := range said {
		d.output("plan", "--param", fmt.Sprint("name=racer", i), "--out", fmt.Sprint(i, ".plan"))
	}
	var racers sync.WaitGroup
	for i := range said {
		racers.Go(func() { said[i], failures[i] = d.weir("apply", fmt.Sprint(i, ".plan")).CombinedOutput() })
	}
	racers.Wait()

	winner := slices.Index(failures, nil)
	require.NotEqual(t, -1, winner, "%s", said)
	for i := range said {
		if i != winner {
			require.Error(t, failures[i])
			require.Contains(t, string(said[i]), "plan again")
		}
	}
	require.Contains(t, d.output("plan", "--param", fmt.Sprint("name=racer", winner), "--detailed-exitcode"), "from revision 2\n")
}

func TestApplyDoesNotWaitForeverOnASilentPipe(t *testing.T) {
	d := newDeployment(t)
	apply := d.weir("apply")
	_, err := apply.StdinPipe()
	require.NoError(t, err)
	said, err := apply.CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(said), "pass --auto-approve")
	require.Contains(t, d.output("plan"), "first revision")
}
