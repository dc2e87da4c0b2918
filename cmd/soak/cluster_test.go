//go:build unix

package soak

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/api/client"
	"github.com/weir/weir/runtime/control"
	"github.com/weir/weir/runtime/engine"
)

// cluster is servers in processes of their own. Each has its own working directory.
type cluster struct {
	t       *testing.T
	files   project
	network network

	mu      sync.Mutex
	members []*member
	// ever includes those that were removed.
	ever []*member
}

type member struct {
	*server
	name, clusterAddress string
	api                  *client.Client
	// door is the URL of its listen_http, once known.
	door atomic.Pointer[string]
}

func newCluster(t *testing.T, size int, args ...string) *cluster {
	if *failovers+int(*burn) == 0 {
		t.Parallel() // such tests mostly wait for time-outs
	}
	c := &cluster{t: t, files: project{t, t.TempDir()}}
	for range size {
		c.join(args...)
	}
	c.awaitHealth()
	return c
}

func (c *cluster) join(args ...string) *member {
	m := &member{server: newServer(c.t), name: fmt.Sprintf("n%d", len(c.ever)+1)}
	port := freeAddress(c.t)
	m.clusterAddress = c.network.relay(c.t, m, port)
	m.args = append([]string{"--node", m.name, "--cluster-listen", port, "--cluster-advertise", m.clusterAddress}, args...)
	if len(c.ever) > 0 {
		m.tokens, m.args = c.ever[0].home, append(m.args, "--join", c.members[0].clusterAddress)
		m.env = []string{"WEIR_JOIN_TOKEN=" + strings.TrimSpace(m.tokens.read("data/join.token"))}
	}
	m.start()
	var err error
	m.api, err = client.New(client.Options{Address: m.address, Token: m.token()})
	require.NoError(c.t, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members, c.ever = append(c.members, m), append(c.ever, m)
	return m
}

func (c *cluster) now() []*member {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.members)
}

func (c *cluster) forget(m *member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members = c.without(m)
}

func (c *cluster) without(gone ...*member) []*member {
	return slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return slices.Contains(gone, m) })
}

func (c *cluster) named(name string) *member {
	if at := slices.IndexFunc(c.members, func(m *member) bool { return m.name == name }); at >= 0 {
		return c.members[at]
	}
	return nil
}

// awaitHealth waits until every member sees them all healthy, and the votes are given out.
func (c *cluster) awaitHealth() {
	for _, m := range c.members {
		m.await("all nodes to be healthy", func() bool {
			members, _ := m.api.Members(c.t.Context())
			healthy, voters := 0, 0
			for _, seen := range members {
				if seen.Healthy {
					healthy++
				}
				if seen.Voter || seen.Draining {
					voters++
				}
			}
			return healthy == len(c.members) && (voters >= 3 || len(members) < 3)
		})
	}
}

// coordinator returns the one that a member sees, or nil.
func (c *cluster) coordinator(seenBy *member) *member {
	members, _ := seenBy.api.Members(c.t.Context())
	if at := slices.IndexFunc(members, func(m control.Member) bool { return m.Coordinator }); at >= 0 {
		return c.named(members[at].Name)
	}
	return nil
}

func (c *cluster) apply(via *member, flow string) string {
	c.t.Helper()
	c.files.write("main.hcl", []byte("flow \"f\" {\n"+flow+"\n}\n"))
	return string(via.must("apply", c.files.dir, "--auto-approve"))
}

// status returns the zero Status if there is none to be had.
func (m *member) status() control.Status {
	status, err := m.api.Status(m.t.Context(), "default")
	if err != nil {
		return control.Status{}
	}
	return *status
}

func (m *member) statusOf(name string) (none engine.ProcessorStatus) {
	for _, p := range m.status().Processors {
		if string(p.Address) == "f."+name {
			return p
		}
	}
	return none
}

// holder waits for a leased processor to run, and returns where.
func (c *cluster) holder(seenBy *member, name string) (m *member) {
	seenBy.await("a node to run "+name, func() bool {
		m = c.named(seenBy.statusOf(name).Node)
		return m != nil
	})
	return m
}

// findDoor reads from the log where the member's listener is now.
func (m *member) findDoor() string {
	url := ""
	m.await("the listener", func() bool {
		for line := range strings.Lines(m.log()) {
			var event struct{ URL string }
			if strings.Contains(line, `"listening"`) && json.Unmarshal([]byte(line), &event) == nil {
				url = event.URL
			}
		}
		return url != ""
	})
	m.door.Store(&url)
	return url
}

func (m *member) stop() {
	require.NoError(m.t, m.cmd.Process.Signal(syscall.SIGTERM))
	m.awaitExit()
	m.requireSuccess()
}

func (m *member) awaitExit() {
	select {
	case <-m.exited:
	case <-time.After(*patience):
		require.FailNow(m.t, "weir does not end", m.log())
	}
}

// lines returns what a member has written to its file "out".
func (m *member) lines() []string {
	content, _ := os.ReadFile(m.home.path("out"))
	return slices.Collect(strings.Lines(string(content)))
}

func (c *cluster) lines() (all []string) {
	for _, m := range c.ever {
		all = append(all, m.lines()...)
	}
	return all
}
