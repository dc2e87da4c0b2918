//go:build unix

package soak

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/engine"
	"github.com/weir/weir/runtime/processors/kafka/kafkatest"
)

var kafkaPosts = flag.Int("kafka-posts", 600, "how many posts go through the Kafka-backed queue before a node's disk is deleted")

const linesPerPost = 5

// The destination has a schedule, so that pieces wait on each node's disk behind the backed queue.
const backedFlow = `
  processor "listen_http" "in" { address = "127.0.0.1:0" }

  processor "split_text" "lines" {
    from = [in.success]

    queue {
      backend   = service.bus
      max_count = 100
    }
  }

  processor "put_file" "out" {
    from        = [lines.success]
    path        = %q
    on_conflict = "append"
    every       = "100ms"

    queue { max_count = 100 }
  }`

// backedCluster is three servers with a backed queue, whose lines all end in one file.
type backedCluster struct {
	*cluster
	posted int
}

func newBackedCluster(t *testing.T) *backedCluster {
	c := &backedCluster{cluster: newCluster(t, 3)}
	c.apply(c.members[0], kafkatest.New(t).Service()+fmt.Sprintf(backedFlow, c.files.path("out.txt")))
	return c
}

func postedLine(post, n int) string { return fmt.Sprintf("%d.%d %0200d\n", post, n, 0) }

// post sends posts to a node until it has taken so many.
func (c *backedCluster) post(s *member, count int) {
	url := s.url()
	for range count {
		var body strings.Builder
		for n := range linesPerPost {
			body.WriteString(postedLine(c.posted, n))
		}
		s.await("room", func() bool { return post(url, body.String()) == http.StatusOK })
		c.posted++
	}
}

// on returns one node's part of a processor's status.
func (c *backedCluster) on(m *member, name string) (own engine.ProcessorStatus) {
	for _, n := range c.members[0].status().Nodes {
		for _, p := range n.Processors {
			if n.Name == m.name && string(p.Address) == "f."+name {
				own = p
			}
		}
	}
	return own
}

func (c *backedCluster) queuedOn(m *member) int64 { return c.on(m, "out").Queued.Count }

// tally counts the lines of the posts that are not in the file, and the repeats that are.
func (c *backedCluster) tally() (missing, repeated int) {
	written, _ := os.ReadFile(c.files.path("out.txt"))
	seen := map[string]int{}
	for text := range strings.Lines(string(written)) {
		seen[text]++
	}
	for i := range c.posted * linesPerPost {
		if times := seen[postedLine(i/linesPerPost, i%linesPerPost)]; times == 0 {
			missing++
		} else {
			repeated += times - 1
		}
	}
	return missing, repeated
}

func (c *backedCluster) awaitAll() (repeated int) {
	c.members[0].await("an empty queue", func() bool {
		lines := c.members[0].statusOf("lines")
		missing, _ := c.tally()
		return missing == 0 && lines.Queued.Count == 0 && lines.Backend != nil && lines.Backend.Messages == 0
	})
	_, repeated = c.tally()
	return repeated
}

// loadNode stops the destination, and posts to the first node until another has filled its queues.
func (c *backedCluster) loadNode(m *member) {
	c.members[0].must("stop", "f.out")
	c.members[0].await("FlowFiles on "+m.name, func() bool {
		c.post(c.members[0], 100)
		return c.queuedOn(m) >= 100
	})
}

func TestKafkaQueueOutlivesADataDirectory(t *testing.T) {
	c := newBackedCluster(t)
	first, victim := c.members[0], c.members[2]
	// What the victim takes in reaches the queue before what follows, or it would not be promised.
	c.post(victim, *kafkaPosts/2)
	require.Zero(t, c.awaitAll(), "nothing is repeated while nothing fails")
	c.post(first, *kafkaPosts/2)
	c.loadNode(victim)
	held := c.queuedOn(victim)
	victim.kill()
	require.NoError(t, os.RemoveAll(victim.home.path("data")))
	undelivered, _ := c.tally()
	first.must("start", "f.out")
	c.post(first, *kafkaPosts/2)
	t.Logf("%d lines in all; the disk went with %d pieces on it and %d lines undelivered; none is missing, and %d are repeated",
		c.posted*linesPerPost, held, undelivered, c.awaitAll())
}

func TestKafkaQueueLetsANodeDrain(t *testing.T) {
	c := newBackedCluster(t)
	c.loadNode(c.members[2])
	c.members[0].must("cluster", "drain", c.members[2].name)
	require.Zero(t, c.queuedOn(c.members[2]))
	c.members[0].must("start", "f.out")
	t.Logf("%d lines in all; none is missing, and %d are repeated", c.posted*linesPerPost, c.awaitAll())
}

func TestKafkaQueueFollowsALease(t *testing.T) {
	c := &backedCluster{cluster: newCluster(t, 3)}
	c.apply(c.members[0], kafkatest.New(t).Service()+fmt.Sprintf(`
		processor "listen_http" "in" { address = "127.0.0.1:0" }
		processor "put_file" "lines" {
		  from        = [in.success]
		  path        = %q
		  on_conflict = "append"
		  run_on      = "one"
		  queue { backend = service.bus }
		}`, c.files.path("out.txt")))
	holder := c.holder(c.members[0], "lines")
	c.forget(holder)
	c.post(c.members[0], 50)
	require.Zero(t, c.awaitAll())
	require.EqualValues(t, 50, c.on(holder, "lines").Out, "only the holder reads")
	holder.kill()
	c.post(c.members[1], 50)
	require.Zero(t, c.awaitAll())
}

func TestKafkaQueueIsFoundAgainByARunWithoutItsDirectory(t *testing.T) {
	dependOnSources()
	p, broker := project{t, t.TempDir()}, kafkatest.New(t)
	flow := func(enabled bool) []byte {
		return fmt.Appendf(nil, `
			service "kafka" "bus" {
			  brokers         = [%q]
			  session_timeout = %q
			}
			flow "f" {
			  processor "get_file" "in" {
			    directory = "in"
			    after     = "delete"
			    settle    = "0s"
			  }
			  processor "put_file" "out" {
			    from    = [in.success]
			    path    = "out/{{ attr.filename }}"
			    enabled = %t
			    queue { backend = service.bus }
			  }
			}`, broker.Address, broker.Session, enabled)
	}
	p.write("in/a.txt", []byte("kept"))
	p.write("main.hcl", flow(false))
	<-p.start("--once").exited
	require.Empty(t, p.names("in"))
	require.NoError(t, os.RemoveAll(p.path(".weir")))

	other := project{t, t.TempDir()}
	other.write("main.hcl", flow(true))
	other.write("in/b.txt", []byte("its own"))
	other.start("--once").requireSuccess()
	require.Equal(t, []string{"b.txt"}, other.names("out"))

	p.write("main.hcl", flow(true))
	p.start("--once").requireSuccess()
	require.Equal(t, "kept", p.read("out/a.txt"))
}
