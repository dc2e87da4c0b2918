package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const heldPostsProject = `
parameter "deliver" { type = bool }

flow "posts" {
  processor "listen_http" "in" {
    address = "127.0.0.1:0"
    enabled = !param.deliver
  }

  processor "put_file" "out" {
    from        = [in.success]
    path        = "out.txt"
    on_conflict = "append"
    enabled     = param.deliver

    queue { max_count = 5 }
  }
}
`

// startListening starts a run that logs JSON, and returns the URL of its listener.
func startListening(t *testing.T, listening *exec.Cmd) string {
	log, err := listening.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, listening.Start())
	var event struct{ URL string }
	for events := json.NewDecoder(log); event.URL == ""; {
		require.NoError(t, events.Decode(&event))
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return event.URL
}

func post(t *testing.T, url, body string) (status int) {
	response, err := http.Post(url, "text/plain", strings.NewReader(body))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}

func TestFullQueueRefusesPostsAndAKillLosesNoneThatWereAccepted(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(heldPostsProject), 0o666))
	listening := exec.CommandContext(t.Context(), "weir", "run", dir, "--param", "deliver=false", "--log-format", "json")
	url := startListening(t, listening)

	var accepted string
	var statuses []int
	for i := range 8 {
		body := fmt.Sprintln(i)
		if statuses = append(statuses, post(t, url, body)); statuses[i] == http.StatusOK {
			accepted += body
		}
	}
	require.Equal(t, []int{200, 200, 200, 200, 200, 503, 503, 503}, statuses)
	require.NoError(t, listening.Process.Kill())
	require.Error(t, listening.Wait())

	output, err := exec.CommandContext(t.Context(), "weir", "run", dir, "--param", "deliver=true", "--once").CombinedOutput()
	require.NoError(t, err, "%s", output)
	delivered, err := os.ReadFile(filepath.Join(dir, "out.txt"))
	require.NoError(t, err)
	require.Equal(t, accepted, string(delivered))
}
