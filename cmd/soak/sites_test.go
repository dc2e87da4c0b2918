package soak

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// sites is an edge node that sends to a hub.
type sites struct {
	edge, hub project
	address   string
}

func newSites(t *testing.T) *sites {
	s := &sites{edge: newProject(t, "edge"), hub: newProject(t, "hub"), address: "127.0.0.1:0"}
	for _, p := range []project{s.edge, s.hub} {
		p.write("token", []byte(strings.Repeat("token", 7)))
	}
	for _, dir := range []string{"in", "whole"} {
		require.NoError(t, os.MkdirAll(s.edge.path(dir), 0o777))
	}
	return s
}

// startHub takes a new port each time, which the edge learns at its own next start.
func (s *sites) startHub() *node {
	n := s.hub.start("--param", "hub=127.0.0.1:0")
	s.address = strings.Trim(strings.TrimPrefix(n.url(), "weir:"), "/")
	return n
}

func (s *sites) startEdge(args ...string) *node {
	return s.edge.start(append(args, "--param", "hub="+s.address)...)
}

func (s *sites) finish(hub *node, bytes int64) {
	hub.await("all of the output", func() bool { return s.hub.sizeOf("out") >= bytes })
	require.NoError(hub.t, hub.cmd.Process.Signal(os.Interrupt))
	hub.requireSuccess()
}

func TestKillsAtTwoSitesLoseAndRepeatNothing(t *testing.T) {
	s, random := newSites(t), rand.New(rand.NewPCG(*seed, 0))
	var want strings.Builder
	// feed keeps batches under way while it waits.
	feed := func(wait time.Duration) {
		for end := time.Now().Add(wait); time.Now().Before(end); time.Sleep(time.Millisecond) {
			from := want.Len()
			for range 1 + random.IntN(30) {
				fmt.Fprintln(&want, want.Len(), strings.Repeat("long", 100_000*(random.IntN(3000)/2999)))
			}
			s.edge.write("in/.next", []byte(want.String()[from:]))
			require.NoError(t, os.Rename(s.edge.path("in/.next"), s.edge.path(fmt.Sprintf("in/%012d", from))))
		}
	}
	hub, inDoubt := s.startHub(), 0
	for range *kills {
		before, edge := s.hub.sizeOf("out"), s.startEdge()
		edge.await("the first delivery", func() bool {
			feed(time.Millisecond)
			return s.hub.sizeOf("out") > before
		})
		victims := [][]*node{{edge}, {hub, edge}, {hub, edge}, {edge, hub}}[random.IntN(4)]
		for _, n := range victims {
			feed(time.Duration(math.Pow(50, random.Float64()) * float64(time.Millisecond)))
			n.requireRunning()
			n.kill()
		}
		if strings.Contains(edge.log(), "has not confirmed") {
			inDoubt++
		}
		if len(victims) > 1 {
			hub = s.startHub()
		}
	}
	s.startEdge("--once").requireSuccess()
	s.finish(hub, int64(want.Len()))
	s.hub.start("--once", "--param", "hub=127.0.0.1:0").requireSuccess() // so that a repeat cannot hide in its queue

	requireSameText(t, "the output", want.String(), s.hub.read("out"))
	for _, p := range []project{s.edge, s.hub} {
		output, err := exec.Command(weir, "repo", "check", p.dir).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	t.Logf("seed %d: %d rounds, in %d of which the edge saw an answer get lost; %d FlowFiles",
		*seed, *kills, inDoubt, strings.Count(want.String(), "\n"))
}

func TestSizeBetweenSites(t *testing.T) {
	for directory, full := range map[string]int{"whole": fullBytes / 100, "in": fullFlowFiles} {
		t.Run(directory, func(t *testing.T) {
			rows, s := scaled(t, full), newSites(t)
			s.edge.writeInput(rows)
			size := s.edge.sizeOf("in")
			require.NoError(t, os.Rename(s.edge.path("in/rows.csv"), s.edge.path(directory+"/rows.csv")))
			hub := s.startHub()
			edge := s.startEdge("--once").requireSuccess()
			s.finish(hub, size)
			s.hub.requireOutput(rows, 1)
			what := fmt.Sprintf("one FlowFile of %d MB", size/megabyte)
			if directory == "in" {
				what = fmt.Sprintf("%d FlowFiles", rows+1)
			}
			edge.assertBoundedMemory("sending " + what)
			hub.assertBoundedMemory("receiving " + what)
		})
	}
}
