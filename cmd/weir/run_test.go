//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSensorsExampleDoesItsJobOnce(t *testing.T) {
	const example = "../../examples/sensors"
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "data"), os.DirFS(example+"/data")))
	project, err := os.ReadFile(example + "/main.hcl")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.hcl"), project, 0o600))

	for range 2 {
		var stderr bytes.Buffer
		run := exec.CommandContext(t.Context(), "weir", "run", dir, "--once")
		run.Stderr = &stderr
		require.NoError(t, run.Run(), stderr.String())
		require.Empty(t, stderr.String())

		alarms, err := os.ReadFile(filepath.Join(dir, "out", "alarms.jsonl"))
		require.NoError(t, err)
		require.Equal(t,
			`{"id":5,"ts":"2027-01-13T06:20:00Z","device":"0041","type":"Temperature","value":73.2,"fahrenheit":163.8,"logger":"boiler-house"}
{"id":9,"ts":"2027-01-13T06:10:00Z","device":"0107","type":"Temperature","value":70,"fahrenheit":158,"logger":"kiln"}
`, string(alarms))

		db, err := sql.Open("sqlite", filepath.Join(dir, "out", "readings.db"))
		require.NoError(t, err)
		var values string
		require.NoError(t, db.QueryRow(`SELECT group_concat(value, ' ' ORDER BY id) FROM readings`).Scan(&values))
		require.Equal(t, "64.5 2.1 69.9 2.4 73.2 2.9 58.25 81.5 70.0 76.0", values)
		require.NoError(t, db.Close())
	}
}

const postsProject = `flow "posts" {
  processor "listen_http" "in" { address = "127.0.0.1:0" }
  processor "put_file" "out" {
    from        = [in.success]
    path        = "out.txt"
    on_conflict = "append"
  }
}
`

func TestSignalStopsCleanlyAfterDeliveringWhatWasAccepted(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(postsProject), 0o600))
		var summary bytes.Buffer
		run := exec.CommandContext(t.Context(), "weir", "run", dir, "--log-format", "json", "--format", "json")
		run.Stdout = &summary
		url := startListening(t, run)

		for range 20 {
			require.Equal(t, http.StatusOK, post(t, url, "line\n"))
		}
		require.NoError(t, run.Process.Signal(signal))
		require.NoError(t, run.Wait())

		delivered, err := os.ReadFile(filepath.Join(dir, "out.txt"))
		require.NoError(t, err)
		require.Equal(t, strings.Repeat("line\n", 20), string(delivered))
		var ended struct {
			Complete   bool
			Processors []struct{ Out int64 }
		}
		require.NoError(t, json.Unmarshal(summary.Bytes(), &ended))
		require.True(t, ended.Complete)
		require.EqualValues(t, 20, ended.Processors[1].Out)
	}
}

func TestFlowOfTheREADMERuns(t *testing.T) {
	_, sample, _ := strings.Cut(readText(t, "../../README.md"), "```hcl\n")
	sample, _, _ = strings.Cut(sample, "```")
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "data"), os.DirFS("../../examples/sensors/data")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(sample), 0o600))
	output, err := exec.CommandContext(t.Context(), "weir", "run", dir, "--once").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, readText(t, dir, "out", "kiln.jsonl"), `"type":"Temperature","value":70}`)
}
