//go:build unix

package soak

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/control"
)

const door = `processor "listen_http" "in" { address = "127.0.0.1:0" }` + "\n"

// toFile appends what the processor "in" gives to the file "out" of the node.
func toFile(name, settings string) string {
	return fmt.Sprintf("processor \"put_file\" %q {\nfrom = [in.success]\npath = \"out\"\non_conflict = \"append\"\n%s\n}\n", name, settings)
}

// postLines posts numbered lines, each with the query that key gives it.
func (m *member) postLines(from, to int) (lines []string) {
	url := m.findDoor()
	for n := from; n < to; n++ {
		lines = append(lines, fmt.Sprintf("%d %d\n", n%keys, n))
		require.Equal(m.t, http.StatusOK, post(fmt.Sprintf("%s?%d", url, n%keys), lines[len(lines)-1]))
	}
	return lines
}

const keys = 30

func (c *cluster) awaitLines(via *member, want []string) {
	c.t.Helper()
	via.await("all lines", func() bool { return len(c.lines()) >= len(want) && via.statusOf("out").Queued.Count == 0 })
	require.ElementsMatch(c.t, want, c.lines())
}

func TestClusterBalancesAQueue(t *testing.T) {
	c := newCluster(t, 3)
	balanced := func(how string) (first *member, want []string) {
		c.apply(c.members[1], door+toFile("out", fmt.Sprintf("queue { balance = %q }", how)))
		for _, m := range c.members {
			require.NoError(t, os.RemoveAll(m.home.path("out")))
		}
		want = append(c.members[0].postLines(0, 90), c.members[2].postLines(90, 180)...)
		c.awaitLines(c.members[2], want)
		return c.members[0], want
	}
	balanced("round_robin")
	for _, m := range c.members {
		require.Len(t, m.lines(), 60)
	}

	first, _ := balanced("attr['http.query']")
	homes := map[string]*member{}
	for _, m := range c.members {
		require.NotEmpty(t, m.lines())
		for _, line := range m.lines() {
			key, _, _ := strings.Cut(line, " ")
			require.Contains(t, []*member{nil, m}, homes[key], "the key %s is on two nodes", key)
			homes[key] = m
		}
	}

	_, want := balanced("one")
	require.ElementsMatch(t, want, c.holder(first, "out").lines())
}

func TestClusterHoldsSendersBackWhenEveryNodeIsFull(t *testing.T) {
	c := newCluster(t, 2)
	flow := func(enabled bool) string {
		return door + toFile("out", fmt.Sprintf("enabled = %t\nqueue {\nbalance = \"one\"\nmax_count = 10\n}", enabled))
	}
	c.apply(c.members[0], flow(false))
	sender := c.without(c.holder(c.members[0], "out"))[0]
	url, want := sender.findDoor(), []string(nil)
	for refused := 0; refused < 20; time.Sleep(5 * time.Millisecond) {
		if line := fmt.Sprintln(len(want)); post(url, line) == http.StatusOK {
			want, refused = append(want, line), 0
		} else {
			refused++
		}
		require.Less(t, len(want), 40, "the limits of two nodes, and a batch between them, hold no more")
	}
	c.apply(sender, flow(true))
	c.awaitLines(sender, want)
	require.Equal(t, want, c.lines(), "in order")
}

func TestNodeThatWasAwayCatchesUpAndKeepsItsData(t *testing.T) {
	c := newCluster(t, 3)
	via, away := c.members[0], c.members[2]
	both := func(first, second, settings string) string {
		return door + toFile(first, settings) + toFile(second, settings)
	}
	c.apply(via, both("old", "deleted", "enabled = false"))
	want := away.postLines(0, 20)
	away.kill()

	plan := c.apply(via, both("renamed", "deleted", "enabled = false")+"moved {\nfrom = \"old\"\nto = \"renamed\"\n}")
	require.Contains(t, plan, "No answer came from n3")
	c.apply(via, door+toFile("renamed", "enabled = false"))
	c.apply(via, door+toFile("out", "")+"moved {\nfrom = \"renamed\"\nto = \"out\"\n}")
	require.False(t, via.status().Nodes[2].Answered)

	away.start()
	c.awaitLines(via, want)
	via.await("the parked queue", func() bool { return len(via.status().Parked) > 0 })
	parked := via.status().Parked
	require.Equal(t, "f.deleted 20", fmt.Sprint(parked[0].Address, " ", parked[0].Queued.Count))
	via.must("queue", "retry", "f.deleted", "--queued", "--to", "f.out")
	c.awaitLines(via, append(want, want...))
}

func TestNodeThatIsLostIsNotRemovedInSilence(t *testing.T) {
	c := newCluster(t, 3)
	via, lost := c.members[0], c.members[2]
	c.apply(via, door+toFile("out", `queue { balance = "attr['http.query']" }`))
	lost.kill()
	want := via.postLines(0, 60)
	_, err := via.try("cluster", "remove", lost.name, "--auto-approve")
	require.ErrorContains(t, err, "stranded")
	require.Positive(t, via.statusOf("out").Queued.Count, "the keys of the lost node wait for it")
	via.must("cluster", "drain", "n2")
	_, err = via.try("cluster", "remove", "n2")
	require.ErrorContains(t, err, "no answer from n3", "which may have a batch in doubt for it")
	via.must("cluster", "drain", "n2", "--cancel")

	via.must("cluster", "remove", lost.name, "--force", "--auto-approve")
	c.awaitLines(via, want)
	lost.args = lost.args[:slices.Index(lost.args, "--join")] // with which it would join anew
	lost.node = lost.launch()
	lost.awaitExit()
	require.Contains(t, lost.log(), "removed")
}

func TestLeaseMovesFromANodeThatIsCutOffAndResumesFromItsCursor(t *testing.T) {
	c := newCluster(t, 3)
	var want []string
	addFiles := func() {
		for range 5 {
			want = append(want, fmt.Sprintln(len(want)))
			c.files.write(".upload", []byte(want[len(want)-1]))
			require.NoError(t, os.Rename(c.files.path(".upload"), c.files.path(fmt.Sprint("in/", len(want)))))
		}
	}
	require.NoError(t, os.Mkdir(c.files.path("in"), 0o777))
	c.apply(c.members[0], fmt.Sprintf("processor \"get_file\" \"in\" {\ndirectory = %q\nsettle = \"0s\"\nevery = \"50ms\"\n}\n", c.files.path("in"))+toFile("out", ""))
	first := c.holder(c.members[0], "in")
	other := c.without(first)[0]
	addFiles()
	c.awaitLines(other, want)
	require.Len(t, ask[[]control.StateEntry](other.server, "state", "show", "f.in"), 5) // which the cluster has then too

	c.network.cut(first)
	other.await("the lease to move", func() bool { return !slices.Contains([]string{"", first.name}, other.statusOf("in").Node) })
	addFiles()
	c.awaitLines(other, want)
	c.network.cut(nil)
	c.awaitHealth()
	addFiles()
	c.awaitLines(other, want)
	require.Len(t, first.lines(), 5)

	// Each hands its cursor on as it stops, also to the node whose own is out of date.
	for _, m := range c.without(first) {
		m.stop()
		addFiles()
		c.awaitLines(first, want)
		m.start()
		c.awaitHealth()
	}
}

func TestCronTickFiresOnceAcrossAFailover(t *testing.T) {
	c := newCluster(t, 3)
	var first, other *member
	var due time.Time
	var tick string
	// A busy machine needs longer to set the schedule up before its tick.
	for lead := 4 * time.Second; time.Until(due) < 2*time.Second; lead *= 2 {
		due, tick = time.Now().Add(lead).UTC(), lead.String()+"\n"
		c.apply(c.members[0], fmt.Sprintf("processor \"generate\" \"in\" {\ncontent = %q\ncron = \"%d %d %d * * *\"\n}\n",
			tick, due.Second(), due.Minute(), due.Hour())+toFile("out", ""))
		first = c.holder(c.members[0], "in")
		other = c.without(first)[0]
		other.must("state", "show", "f.in") // so that the cluster knows when the schedule began
	}
	ticks := func() int { return strings.Count("\n"+strings.Join(c.lines(), "\n"), "\n"+tick) }
	time.Sleep(time.Until(due) - 2*time.Second)
	c.network.cut(first) // which goes on believing in its lease until after the tick
	other.await("the tick", func() bool { return ticks() > 0 })
	c.network.cut(nil)
	c.awaitHealth()
	for _, m := range c.without(first) {
		m.stop()
		c.holder(first, "in")
		m.start()
		c.awaitHealth()
	}
	require.Equal(t, 1, ticks())
}

func TestDrainMovesAllButWhatIsInDoubt(t *testing.T) {
	c := newCluster(t, 3)
	via, leaving := c.members[0], c.members[2]
	c.apply(via, door+toFile("out", "enabled = false")+`
service "sql" "db" { url = "sqlite:db/rows.db" }
processor "update_record" "rows" {
  from   = [in.success]
  reader = "jsonl"
  set    = { n = "1" }
}
processor "put_sql" "store" {
  from         = [rows.success]
  database     = service.db
  table        = "rows"
  create_table = true
  retry { max_backoff = "100ms" }
}`)
	require.NoError(t, os.RemoveAll(leaving.home.path("db")))
	leaving.stop()
	leaving.home.write("db", nil) // the database is down, with a delivery under an intent
	leaving.start()
	want := append(leaving.postLines(0, 20), "{}\n")
	require.Equal(t, http.StatusOK, post(leaving.findDoor(), "{}\n"))
	via.await("the delivery to fail", func() bool { return via.statusOf("store").Problem != "" })

	via.must("cluster", "drain", leaving.name, "--no-wait")
	via.await("all else to have moved", func() bool {
		drain, err := via.api.Drain(t.Context(), leaving.name)
		return err == nil && len(drain.Left) == 1 && drain.Left[0].Address == "f.store"
	})
	_, err := via.try("cluster", "drain", leaving.name, "--timeout", "1s")
	require.ErrorContains(t, err, "f.store")
	_, err = via.try("cluster", "remove", leaving.name, "--auto-approve")
	require.ErrorContains(t, err, "drain")
	require.Zero(t, post(leaving.findDoor(), "late"), "a draining node takes nothing in")

	require.NoError(t, os.Remove(leaving.home.path("db")))
	via.must("cluster", "drain", leaving.name)
	via.must("cluster", "remove", leaving.name, "--auto-approve")
	leaving.awaitExit()
	require.EqualValues(t, 20, via.statusOf("rows").DeadLetters.Count)
	c.apply(via, door+toFile("out", "")+"removed {\nfrom = \"rows\"\nqueue = \"discard\"\n}")
	c.awaitLines(via, want)
}

func TestListenersAndQueuesWorkWithoutAQuorum(t *testing.T) {
	c := newCluster(t, 3)
	survivor := c.members[1]
	c.apply(survivor, door+toFile("out", ""))
	for _, m := range c.without(survivor) {
		m.kill()
	}
	want := survivor.postLines(0, 10)
	_, err := survivor.try("stop", "f.out")
	require.Error(t, err)
	want = append(want, survivor.postLines(10, 20)...)
	survivor.kill()
	survivor.start()
	c.awaitLines(survivor, append(want, survivor.postLines(20, 30)...))
}

func TestPlansAndResetsGoByTheClustersStateAndNotByWhatNodesHaveLeft(t *testing.T) {
	c := newCluster(t, 2)
	reading := func(dir, settings string) string {
		return fmt.Sprintf("processor \"get_file\" \"in\" {\ndirectory = %q\nsettle = \"0s\"\n%s\n}\n", c.files.path(dir), settings) + toFile("out", "")
	}
	plan := func(via *member, flow string) string {
		c.files.write("main.hcl", []byte("flow \"f\" {\n"+flow+"\n}\n"))
		return string(via.must("plan", c.files.dir))
	}
	c.files.write("in/a", []byte("a\n"))
	c.apply(c.members[0], reading("in", ""))
	first := c.holder(c.members[0], "in")
	other := c.without(first)[0]
	c.awaitLines(other, []string{"a\n"})
	c.apply(other, reading("in", "enabled = false"))
	other.must("cluster", "drain", first.name)
	require.Contains(t, plan(other, reading("elsewhere", "")), "no longer fits")
	other.must("state", "reset", "f.in", "--auto-approve")
	require.NotContains(t, plan(other, reading("elsewhere", "")), "no longer fits")

	// The copy is all that is left of the state of a removed processor, once its holder has gone.
	c.apply(other, reading("in", ""))
	c.awaitLines(other, []string{"a\n", "a\n"})
	first.must("cluster", "drain", first.name, "--cancel")
	c.apply(other, strings.NewReplacer(`"in"`, `"web"`, "[in.", "[web.").Replace(door+toFile("out", ""))+"removed {\nfrom = \"in\"\nqueue = \"drain\"\n}")
	first.must("cluster", "drain", other.name)
	first.must("cluster", "remove", other.name)
	first.must("state", "reset", "f.in", "--auto-approve")
	c.apply(first, reading("in", ""))
	c.awaitLines(first, []string{"a\n", "a\n", "a\n"})
}

func TestNodesOnOneMachineTakeTurnsAtAPort(t *testing.T) {
	c := newCluster(t, 3)
	via, address := c.members[1], freeAddress(t)
	listening := func(path string) string {
		return fmt.Sprintf("processor \"listen_http\" \"in\" {\naddress = %q\npath = %q\n}\n", address, path) + toFile("out", "")
	}
	stranger, err := net.Listen("tcp", address)
	require.NoError(t, err)
	c.files.write("main.hcl", []byte("flow \"f\" {\n"+listening("/a")+"}\n"))
	_, err = via.try("apply", c.files.dir, "--auto-approve")
	require.ErrorContains(t, err, "nothing was changed")
	require.NoError(t, stranger.Close())

	require.Contains(t, c.apply(via, listening("/a")), "has the port")
	require.Equal(t, http.StatusOK, post("http://"+address+"/a", "a\n"))
	c.awaitLines(via, []string{"a\n"})
	first := c.members[slices.IndexFunc(c.members, func(m *member) bool { return len(m.lines()) > 0 })]
	via = c.without(first)[0]
	first.stop()
	via.await("another to listen", func() bool { return post("http://"+address+"/a", "b\n") == http.StatusOK })
	first.start()
	c.awaitHealth()
	c.apply(via, listening("/c"))
	via.await("the new path", func() bool { return post("http://"+address+"/c", "c\n") == http.StatusOK })
	c.awaitLines(via, []string{"a\n", "b\n", "c\n"})
}
