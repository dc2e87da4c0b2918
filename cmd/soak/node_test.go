package soak

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/cmd/internal/peak"
)

var patience = flag.Duration("patience", 2*time.Minute, "how long to wait for something that a working node does soon")

var weir string

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "weir-soak-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	weir = filepath.Join(dir, "weir.exe") // Windows needs the suffix, and the others do not mind
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", weir, "../weir").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, output)
	}
	m.Run()
}

// dependOnSources keeps "go test" from reusing a result after weir has changed: its cache
// knows of the files that a test has looked at, and not of those that a child has built.
var dependOnSources = sync.OnceFunc(func() {
	for _, dir := range []string{"go.mod", "cmd/weir", "cmd/cli", "lang", "raftstate", "repos", "runtime"} {
		project{dir: "../.."}.sizeOf(dir)
	}
})

// project is a directory that holds one of the flows in testdata.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T, flow string) project {
	dependOnSources()
	p := project{t, t.TempDir()}
	source, err := os.ReadFile(filepath.Join("testdata", flow+".hcl"))
	require.NoError(t, err)
	p.write("main.hcl", source)
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func (p project) create(name string) *os.File {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	file, err := os.Create(p.path(name))
	require.NoError(p.t, err)
	return file
}

func (p project) write(name string, content []byte) {
	file := p.create(name)
	_, err := file.Write(content)
	require.NoError(p.t, err)
	require.NoError(p.t, file.Close())
}

func (p project) read(name string) string {
	content, err := os.ReadFile(p.path(name))
	require.NoError(p.t, err)
	return string(content)
}

// sizeOf returns the bytes of the files at or under a name, which may be changing or missing.
func (p project) sizeOf(name string) (size int64) {
	_ = filepath.Walk(p.path(name), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}

// names lists a directory, hidden files too.
func (p project) names(dir string) []string {
	names, err := fs.Glob(os.DirFS(p.path(dir)), "*")
	require.NoError(p.t, err)
	return names
}

// node is a running weir.
type node struct {
	t       *testing.T
	cmd     *exec.Cmd
	started time.Time
	exited  chan struct{} // closed once took is set
	took    time.Duration

	mu     sync.Mutex
	output bytes.Buffer
}

func (p project) start(args ...string) *node {
	return p.launch(nil, append([]string{"run", p.dir}, args...)...)
}

func (p project) launch(env []string, args ...string) *node {
	n := &node{t: p.t, exited: make(chan struct{})}
	n.cmd = exec.Command(weir, append(args, "--log-format", "json")...)
	n.cmd.Stdout, n.cmd.Stderr, n.cmd.Env, n.cmd.Dir = n, n, append(peak.UntunedEnviron(), env...), p.dir
	require.NoError(p.t, peak.ForgetOwn())
	n.started = time.Now()
	require.NoError(p.t, n.cmd.Start())
	go func() {
		_ = n.cmd.Wait() // its state says how it ended
		n.took = time.Since(n.started)
		close(n.exited)
	}()
	p.t.Cleanup(n.kill)
	return n
}

func (n *node) Write(p []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.output.Write(p)
}

func (n *node) log() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.output.String()
}

func (n *node) kill() {
	_ = n.cmd.Process.Kill() // fails only if it has ended
	<-n.exited
}

func (n *node) requireRunning() {
	n.t.Helper()
	select {
	case <-n.exited:
		require.FailNow(n.t, "weir has ended", n.log())
	default:
	}
}

func (n *node) requireSuccess() *node {
	n.t.Helper()
	<-n.exited
	require.True(n.t, n.cmd.ProcessState.Success(), n.log())
	return n
}

func (n *node) await(what string, happened func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(*patience); !happened(); time.Sleep(time.Millisecond) {
		n.requireRunning()
		if time.Now().After(deadline) {
			require.FailNow(n.t, "waited in vain for "+what, n.log())
		}
	}
}

// url waits for the node's listener.
func (n *node) url() string {
	var event struct{ URL string }
	n.await("the listener", func() bool {
		for line := range strings.Lines(n.log()) {
			if json.Unmarshal([]byte(line), &event) == nil && event.URL != "" {
				return true
			}
		}
		return false
	})
	return event.URL
}

// post returns the status, or 0 if there was no answer.
func post(url, body string) int { return postWith(http.DefaultClient, url, body) }

func postWith(client *http.Client, url, body string) int {
	response, err := client.Post(url, "text/plain", strings.NewReader(body))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

// requireSameText shows only where two long texts part.
func requireSameText(t *testing.T, what, want, got string) {
	t.Helper()
	at := 0
	for at < min(len(want), len(got)) && want[at] == got[at] {
		at++
	}
	around := func(text string) string {
		return fmt.Sprintf("%d bytes, with %q", len(text), text[max(0, at-60):min(len(text), at+60)])
	}
	require.True(t, want == got, "%s differs at byte %d:\nwant %s\n got %s", what, at, around(want), around(got))
}
