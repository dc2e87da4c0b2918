package soak

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/control"
)

var applies = flag.Int("applies", 30, "how many applies and rollbacks to make")

// pipeline is a listener, a row of steps and a file. Every post takes one way through it.
type pipeline struct {
	steps []step // the last is the destination
	// blocks holds the moved and removed blocks of one apply.
	blocks string
}

type step struct {
	name     string
	version  int
	settings string
}

// A step that does not run has room for all that is sent meanwhile, so that a refusal is never back pressure.
var stepSettings = []string{
	"", "", "", "queue { max_count = 100000000 }", "concurrency = 2",
	"enabled = false\nqueue { max_count = 100000000 }", "every = \"50ms\"\nqueue { max_count = 100000000 }",
}

func (p pipeline) text(address, out string) string {
	text := fmt.Sprintf("flow \"f\" {\nprocessor \"listen_http\" \"in\" { address = %q }\n", address)
	from := "in"
	for i, s := range p.steps {
		kind, properties := "update_attribute", fmt.Sprintf(`set = { version = "%d" }`, s.version)
		if i == len(p.steps)-1 {
			kind, properties = "put_file", fmt.Sprintf("path = \"%s/%d\"\non_conflict = \"append\"", out, s.version)
		}
		text += fmt.Sprintf("processor %q %q {\nfrom = [%s.success]\n%s\n%s\n}\n", kind, s.name, from, properties, s.settings)
		from = s.name
	}
	return text + p.blocks + "}\n"
}

// changed returns the pipeline with one random change, in which n is new.
func (p pipeline) changed(random *rand.Rand, n int) (next pipeline, what string) {
	next.steps = slices.Clone(p.steps)
	last := len(p.steps) - 1
	at, added := random.IntN(last+1), step{fmt.Sprintf("s%d", n), n, stepSettings[random.IntN(len(stepSettings))]}
	switch what = []string{"edit", "add", "rename", "rewire", "remove"}[random.IntN(5)]; {
	case what == "add" && last < 6:
		next.steps = slices.Insert(next.steps, at, added)
	case what == "rename":
		next.blocks = fmt.Sprintf("moved {\nfrom = %q\nto = %q\n}\n", p.steps[at].name, added.name)
		next.steps[at].name = added.name
	case what == "rewire" && last > 1:
		slices.Reverse(next.steps[:last])
	case what == "remove":
		next.blocks = fmt.Sprintf("removed {\nfrom = %q\nqueue = \"drain\"\n}\n", p.steps[at].name)
		if next.steps[at] = added; at < last {
			next.steps = slices.Delete(next.steps, at, at+1)
		}
	default:
		what, added.name = "edit", p.steps[at].name
		next.steps[at] = added
	}
	return next, what
}

// deployment is a server under continuous load.
type deployment struct {
	*server
	files  project
	url    string
	random *rand.Rand
	// revisions holds the pipeline of each revision, from 1.
	revisions []pipeline
	// downtime is odd from before a kill until the server is ready again.
	downtime atomic.Int64
	statuses [senders][]int
}

func TestAppliesUnderLoadLoseRepeatAndRefuseNothing(t *testing.T) {
	d := &deployment{server: newServer(t), files: project{t, t.TempDir()}, url: freeAddress(t), random: rand.New(rand.NewPCG(*seed, 1))}
	d.start()
	d.deploy(pipeline{steps: []step{{name: "first"}, {name: "out"}}}, false, d.applyArgs()...)
	ctx, stopLoad := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stopLoad()
	for sender := range senders {
		load.Go(func() { d.send(ctx, t, sender) })
	}

	done := map[string]int{}
	for n := 1; len(d.revisions) <= *applies; n++ {
		next, what := d.revisions[len(d.revisions)-1].changed(d.random, n)
		args := d.applyArgs()
		if d.random.IntN(5) == 0 {
			number := max(1, len(d.revisions)-1-d.random.IntN(8))
			next, what, args = d.revisions[number-1], "rollback", []string{"rollback", fmt.Sprint(number), "--auto-approve"}
		}
		crash := d.random.IntN(5) == 0
		if d.deploy(next, crash, args...) {
			done[what]++
		}
		if crash {
			done["crash"]++
		}
		time.Sleep(time.Duration(d.random.IntN(40)) * time.Millisecond)
	}
	stopLoad()
	load.Wait()
	parked := d.finish()
	t.Logf("seed %d: %v; %d acknowledged posts, of which rollbacks had parked %d", *seed, done, requireEachPostOnce(t, d.statuses, d.lines()), parked)
}

func (d *deployment) applyArgs() []string { return []string{"apply", d.files.dir, "--auto-approve"} }

func (d *deployment) send(ctx context.Context, t *testing.T, sender int) {
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		before := d.downtime.Load()
		status := post("http://"+d.url, postBody(sender, len(d.statuses[sender])))
		d.statuses[sender] = append(d.statuses[sender], status)
		if before%2 == 0 && d.downtime.Load() == before {
			assert.Equal(t, http.StatusOK, status, "a post was refused while the server was up")
		}
	}
}

// deploy runs a command, during or after which the server may be killed, and returns whether it made a revision.
func (d *deployment) deploy(next pipeline, crash bool, args ...string) bool {
	d.files.write("main.hcl", []byte(next.text(d.url, d.files.path("out"))))
	if crash {
		var command sync.WaitGroup
		command.Go(func() { _, _ = d.try(args...) }) // the history says whether it got through
		time.Sleep(time.Duration(d.random.IntN(80)) * time.Millisecond)
		d.downtime.Add(1)
		d.kill()
		command.Wait()
		d.start()
		http.DefaultClient.CloseIdleConnections()
		d.downtime.Add(1)
	} else {
		d.must(args...)
	}
	require.NotRegexp(d.t, `"level":"error"`, d.log())
	if d.status().Revision.Number == uint64(len(d.revisions)) {
		return false
	}
	d.revisions = append(d.revisions, next)
	return true
}

func (d *deployment) status() control.Status { return ask[control.Status](d.server, "status") }

// finish lets all that is queued through, and returns how much of it was parked.
func (d *deployment) finish() (parked int64) {
	last := pipeline{steps: slices.Clone(d.revisions[len(d.revisions)-1].steps)}
	for i := range last.steps {
		last.steps[i].settings = ""
	}
	d.deploy(last, false, d.applyArgs()...)
	d.await("the queues to drain", func() bool {
		status, queued := d.status(), int64(0)
		for _, p := range status.Processors {
			require.Zero(d.t, p.DeadLetters.Count, p.Address)
			queued += p.Queued.Count
		}
		for _, p := range status.Parked {
			parked, queued = parked+p.Queued.Count, queued+p.Queued.Count
			d.must("queue", "retry", p.Address, "--queued", "--to", "f."+last.steps[len(last.steps)-1].name)
		}
		return queued == 0
	})
	return parked
}

func (d *deployment) lines() (all []string) {
	for _, name := range d.files.names("out") {
		all = slices.AppendSeq(all, strings.Lines(d.files.read("out/"+name)))
	}
	return all
}

func countAcknowledged(statuses [senders][]int) int {
	return len(slices.DeleteFunc(slices.Concat(statuses[:]...), func(status int) bool { return status != http.StatusOK }))
}

// requireEachPostOnce lets a post without an answer arrive once, or not at all.
func requireEachPostOnce(t *testing.T, statuses [senders][]int, lines []string) (acknowledged int) {
	arrived := map[string]int{}
	for _, line := range lines {
		arrived[line]++
	}
	for sender := range statuses {
		for n, status := range statuses[sender] {
			body := postBody(sender, n)
			if status == http.StatusOK {
				require.Equal(t, 1, arrived[body], "how often %s arrived", body)
			}
			require.LessOrEqual(t, arrived[body], 1, "how often %s arrived", body)
			delete(arrived, body)
		}
	}
	require.Empty(t, arrived, "nobody sent these")
	require.Positive(t, countAcknowledged(statuses))
	return countAcknowledged(statuses)
}
