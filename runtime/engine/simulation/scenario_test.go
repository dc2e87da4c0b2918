package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos/disktest"
	"github.com/weir/weir/runtime/engine"
)

const (
	faultyBoots = 16
	// A quiet boot is stopped when its queues look empty, which they may do too early.
	quietBoots = 20
)

// Each use of a seed has its own stream, so that scheduling cannot shift one into another.
const (
	streamScenario = iota
	streamPlans
	streamOutside
	streamCrashes
)

// scenario is a flow and its inputs.
type scenario struct {
	seed    uint64
	senders map[string][]item
	flow    *flow
	graph   *graph.Graph
	// swallows picks files whose fsyncs do nothing, to show that the checks can fail.
	swallows func(path string) bool
	// patience only tells a boot that hangs from one on a busy machine.
	patience time.Duration
}

// figures is what happened in some runs.
type figures struct{ scenarios, cuts, cutsInRecovery, kills, ioErrors, fullDisks, deliveries, deadLetters, events int }

func (f *figures) add(g figures) {
	*f = figures{
		f.scenarios + g.scenarios, f.cuts + g.cuts, f.cutsInRecovery + g.cutsInRecovery, f.kills + g.kills, f.ioErrors + g.ioErrors,
		f.fullDisks + g.fullDisks, f.deliveries + g.deliveries, f.deadLetters + g.deadLetters, f.events + g.events,
	}
}

func (s *scenario) stream(n uint64) *rand.Rand { return rand.New(rand.NewPCG(s.seed, n)) }

// newScenario compiles its flow in dir.
func newScenario(seed uint64, dir string) (*scenario, error) {
	s := &scenario{seed: seed, patience: time.Minute, senders: map[string][]item{}}
	random := s.stream(streamScenario)
	long := random.IntN(8) == 0
	for _, sender := range pick(random, []string{polled}, callers, append([]string{polled}, callers...)) {
		s.senders[sender], long = randomInputs(random, sender, 4+random.IntN(20), long), false
	}
	s.flow = randomFlow(random, s.senders)
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(s.flow.hcl()), 0o600); err != nil {
		return s, err
	}
	var specs []*schema.Spec
	for _, d := range (link{}).definitions() {
		specs = append(specs, d.Spec)
	}
	project, diagnostics := config.Load(dir, schema.NewCatalog(specs...), config.Options{})
	if diagnostics.HasErrors() {
		return s, errors.Join(diagnostics.Errs()...)
	}
	s.graph = project.Graph
	return s, nil
}

// run is a scenario from an empty disk until all has drained.
type run struct {
	*scenario
	outside *outside
	alarms  *alarms
	figures figures
	// counts is the sum of every boot's, by processor and kind.
	counts map[string]int64
	results
}

func (r *run) addCounts(status engine.Status) {
	for _, p := range status.Processors {
		for kind, n := range map[string]int64{"in": p.In, "out": p.Out, "failed": p.Failed, "records": p.Records, "set aside": p.SetAside} {
			r.counts[fmt.Sprint(p.Address, " ", kind)] += n
		}
	}
}

// play boots the node again and again, as next plans it, until all has drained. Then it
// checks the results.
func (s *scenario) play(o *outside, next func(boots int) plan) (*run, error) {
	r := &run{scenario: s, outside: o, alarms: &alarms{}, counts: map[string]int64{}}
	disk, crashes := disktest.New(diskBytes), s.stream(streamCrashes)
	for boots := range faultyBoots + quietBoots {
		b := &boot{run: r, plan: next(boots), disk: disk}
		finished, err := b.live()
		if again := disk.Resynced(); len(again) > 0 {
			err = errors.Join(err, fmt.Errorf("a failed fsync was repeated: %v", again))
		}
		if s.swallows == nil { // or there is real damage, whose effects the model has to find
			err = errors.Join(err, errors.Join(r.alarms.lines...))
		}
		if err = errors.Join(err, errors.Join(o.violations...)); err != nil {
			return r, fmt.Errorf("boot %d, %+v: %w", boots, b.plan, err)
		}
		r.countFaults(b)
		if finished {
			return r, r.check()
		}
		// After a failed fsync nothing unsynced can be relied on, which only a power cut models.
		if !b.syncFailed.Load() && (!b.wasCut.Load() || crashes.IntN(6) == 0) {
			r.figures.kills += count(b.wasCut.Load())
			disk = disk.AfterKill()
			continue
		}
		r.figures.cuts++
		r.figures.cutsInRecovery += count(b.inRecovery && !b.opened)
		disk = disk.AfterPowerCut(pick(crashes, 0, 0, 100, crashes.IntN(100), crashes.IntN(100)), rand.New(rand.NewPCG(crashes.Uint64(), 0)))
	}
	return r, errors.New("the flow does not drain, however often it is started")
}

func (r *run) countFaults(b *boot) {
	r.figures.ioErrors += count(b.failed.Load())
	r.figures.fullDisks += count(b.filled)
}

func count(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

// simulate plays the scenario under faults, and then twice without, fused and not, on the
// inputs that got in.
func (s *scenario) simulate() (figures, error) {
	plans := s.stream(streamPlans)
	faulty, err := s.play(newOutside(s.senders, s.stream(streamOutside), true), func(boots int) plan {
		if boots < faultyBoots {
			return faultyPlan(plans)
		}
		return quietPlan(plans)
	})
	if err != nil {
		return faulty.figures, err
	}
	var quiet [2]*run
	for i, name := range []string{"fused", "unfused"} {
		p := quietPlan(s.stream(streamPlans))
		p.noFusion = i == 1
		if quiet[i], err = s.play(newOutside(faulty.receivedBySender(), s.stream(streamOutside), false), func(int) plan { return p }); err == nil {
			err = differences("events, beside those under faults", faulty.lineage.histories, quiet[i].lineage.histories)
		}
		if err != nil {
			return faulty.figures, fmt.Errorf("the %s run without faults: %w", name, err)
		}
	}
	return faulty.figures, differences("counts without fusion, beside those with it", quiet[0].counts, quiet[1].counts)
}
