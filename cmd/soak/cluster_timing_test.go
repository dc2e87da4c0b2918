//go:build unix

package soak

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	failovers = flag.Int("failovers", 0, "how many failovers to time")
	burn      = flag.Duration("burn", 0, "how long to hold a cluster at full CPU load")
)

// TestTimeOfFailovers measures, and is run by task soak alone.
func TestTimeOfFailovers(t *testing.T) {
	if *failovers == 0 {
		t.Skip("it needs -failovers")
	}
	c := newCluster(t, 3)
	c.apply(c.members[0], `processor "generate" "in" {
  for_each = ["a", "b", "c"]
  content  = "${each.key}\n"
  every    = "20ms"
  run_on   = "one"
}
`+strings.Replace(toFile("out", ""), "[in.success]", "in[*].success", 1))
	var elections, takeovers []time.Duration
	for len(takeovers) < *failovers {
		victim := c.coordinator(c.members[0])
		key, others := "", c.without(victim)
		victim.await("the coordinator to have a lease", func() bool {
			for _, key = range []string{"a", "b", "c"} {
				if victim.statusOf(fmt.Sprintf("in[%q]", key)).Node == victim.name {
					return true
				}
			}
			return false
		})
		time.Sleep(time.Second)
		made := func() int {
			return strings.Count(strings.Join(append(others[0].lines(), others[1].lines()...), ""), key)
		}
		before := made()
		victim.kill()
		killed := time.Now()
		others[0].await("an election", func() bool { next := c.coordinator(others[0]); return next != nil && next != victim })
		elections = append(elections, time.Since(killed).Round(time.Millisecond))
		others[0].await("the source to run elsewhere", func() bool { return made() > before })
		takeovers = append(takeovers, time.Since(killed).Round(time.Millisecond))
		victim.start()
		c.awaitHealth()
	}
	t.Logf("from kill -9 of the coordinator to a new one: %v", elections)
	t.Logf("and to the first output of its leased source on another node: %v", takeovers)
}

func TestFullLoadCausesNoElection(t *testing.T) {
	if *burn == 0 {
		t.Skip("it needs -burn")
	}
	c := newCluster(t, 3, "--log-level", "debug")
	elections := func() (n int) {
		for _, m := range c.members {
			n += strings.Count(m.log(), "election won")
		}
		return n
	}
	before := elections()
	require.Positive(t, before, "the log says when there is an election")
	c.apply(c.members[0], `processor "generate" "in" {
  content = join("", [for n in range(1000) : "line ${n}\n"])
  every   = "1ms"
}
processor "split_text" "lines" { from = [in.success] }
processor "update_attribute" "out" {
  from = [lines.success]
  set  = { hash = "hash(flowfile.id, 'sha256')" }
  drop = ["success"]
  queue { balance = "round_robin" }
}`)
	var spinners sync.WaitGroup
	end := time.Now().Add(*burn)
	for range runtime.NumCPU() {
		spinners.Go(func() {
			for time.Now().Before(end) {
				runtime.Gosched()
			}
		})
	}
	spinners.Wait()
	require.Equal(t, before, elections())
	t.Logf("no election in %s, with %d FlowFiles through a balanced queue", *burn, c.members[0].statusOf("out").In)
}
