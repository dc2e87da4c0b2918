package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/disktest"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/engine"
)

const (
	dataDir      = "/data"
	diskBytes    = 256 << 20
	reserveBytes = 1 << 20
	// recoverySteps is about how many operations opening a store takes.
	recoverySteps = 100
	never         = 999_999_999
)

var errStalled = errors.New("the flow does not drain")

// plan is the settings and faults of one boot. Times are counted in operations: from the
// start of the process if inRecovery, and otherwise from when the store is open.
type plan struct {
	segmentBytes, replayBytes int64
	inlineBytes               int
	noFusion                  bool
	tidyEvery                 int64

	inRecovery            bool
	cutAt, stopAt, failAt int64
	failWith              syscall.Errno
	// From fillAt, another program leaves only so much space free, for so many turns of the watcher.
	fillAt, leaves, fullFor int64
}

func quietPlan(random *rand.Rand) plan {
	return plan{
		segmentBytes: pick[int64](random, 200, 5000, 400_000, 0), replayBytes: pick[int64](random, 1, 20_000, 0),
		inlineBytes: pick(random, 1, 150, 4000, 0), noFusion: random.IntN(3) == 0, tidyEvery: pick[int64](random, 10, 50, never),
		cutAt: never, stopAt: never, failAt: never, fillAt: never,
	}
}

func faultyPlan(random *rand.Rand) plan {
	p := quietPlan(random)
	p.cutAt = random.Int64N(pick[int64](random, 20, 100, 100, 400))
	if p.inRecovery = random.IntN(5) == 0; p.inRecovery {
		p.cutAt = random.Int64N(recoverySteps)
	}
	earlier := random.Int64N(p.cutAt + 1)
	switch random.IntN(8) {
	case 0:
		p.stopAt = earlier
	case 1, 2:
		p.failAt, p.failWith = earlier, pick(random, syscall.EIO, syscall.EIO, syscall.ENOSPC)
	case 3:
		p.fillAt, p.fullFor = earlier, random.Int64N(20)
		p.leaves = pick[int64](random, 0, 0, 3000, reserveBytes/2, 3*reserveBytes/2, 5*reserveBytes/2)
	}
	return p
}

// boot is one life of the process.
type boot struct {
	*run
	plan
	disk *disktest.Disk

	// steps counts operations. It stays at -1 until the plan's clock starts.
	steps                      atomic.Int64
	wasCut, failed, syncFailed atomic.Bool
	due                        chan struct{}
	opened, filled             bool
}

func (b *boot) beforeOperation(op disktest.Op) error {
	if op.Kind == disktest.Sync && b.swallows != nil && b.swallows(op.Path) {
		return disktest.ErrSwallow
	}
	if b.steps.Load() < 0 {
		return nil
	}
	step := b.steps.Add(1) - 1
	if step >= b.cutAt || step == b.stopAt || step == b.fillAt || step%b.tidyEvery == 0 {
		select {
		case b.due <- struct{}{}:
		default:
		}
	}
	canFail := op.Kind != disktest.Effect && (b.failWith == syscall.EIO || op.Kind != disktest.Read && op.Kind != disktest.Remove)
	switch {
	case step >= b.cutAt:
		b.wasCut.Store(true)
		return disktest.ErrStop
	case step >= b.failAt && canFail && !b.failed.Swap(true):
		b.syncFailed.Store(op.Kind == disktest.Sync)
		return b.failWith
	}
	return nil
}

func (b *boot) disturbed() bool { return b.wasCut.Load() || b.failed.Load() || b.fillAt != never }

// live runs the node until it is cut, fails or is stopped. If all has drained by then, it
// collects the run's results and returns true.
func (b *boot) live() (finished bool, err error) {
	b.due = make(chan struct{}, 1)
	if !b.inRecovery {
		b.steps.Store(-1)
	}
	b.disk.SetHook(b.beforeOperation)
	options := repos.Options{
		Dir: dataDir, FS: b.disk, Log: zerolog.New(b.alarms).Level(zerolog.ErrorLevel),
		SegmentBytes: b.segmentBytes, InlineBytes: b.inlineBytes, ReplayBytes: b.replayBytes, ReserveBytes: reserveBytes,
	}
	options.Provenance.Bytes = 1 << 30
	store, err := repos.Open(options)
	if err != nil {
		return false, b.unlessExcused(err)
	}
	b.opened = true
	b.steps.CompareAndSwap(-1, 0)
	drained, err := b.work(store)
	if drained {
		b.disk.SetHook(nil)
	}
	if drained && err == nil && !b.wasCut.Load() && !b.syncFailed.Load() && store.Err() == nil {
		return true, b.collect(store, b.disk, b.replayBytes)
	}
	closeErr := store.Close()
	if b.syncFailed.Load() && store.Err() == nil {
		err = errors.Join(err, errors.New("an fsync failed, and the store went on"))
	}
	return false, errors.Join(err, b.unlessExcused(closeErr))
}

func (b *boot) unlessExcused(err error) error {
	if b.disturbed() && !errors.Is(err, wire.ErrDamaged) {
		return nil
	}
	return err
}

func (b *boot) work(store *repos.Store) (drained bool, err error) {
	ends := link{b.outside, b.disk, b.failAt == never && b.fillAt == never}
	e, err := engine.New(store, b.graph, engine.Options{Definitions: ends.definitions(), NoFusion: b.noFusion})
	if err != nil {
		return false, b.unlessExcused(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	var runErr error
	var running sync.WaitGroup
	running.Go(func() { runErr = e.Run(ctx); stop() })
	tidy := make(chan struct{}, 1)
	running.Go(func() {
		for range tidy {
			_ = store.Tidy() // what it fails to do shows as a leak
		}
	})
	err = b.watch(ctx, e, tidy)
	b.disk.Unfill()
	stop()
	close(tidy)
	running.Wait()
	b.addCounts(e.Status())
	return runErr == nil && b.isDrained(e), errors.Join(err, b.unlessExcused(runErr), e.Close())
}

func (b *boot) isDrained(e *engine.Engine) bool {
	return b.outside.allSent() &&
		!slices.ContainsFunc(e.Status().Processors, func(p engine.ProcessorStatus) bool { return p.Queued.Count > 0 })
}

// watch plays the rest of the machine until it is time to stop the engine.
func (b *boot) watch(ctx context.Context, e *engine.Engine, tidy chan<- struct{}) error {
	turns := time.NewTicker(2 * time.Millisecond)
	defer turns.Stop()
	var tidied, fullTurns int64
	for deadline := time.Now().Add(b.patience); time.Now().Before(deadline); {
		select {
		case <-b.due:
		case <-turns.C:
		case <-ctx.Done():
		}
		steps := b.steps.Load()
		if ctx.Err() != nil || b.wasCut.Load() || steps > b.stopAt || b.isDrained(e) {
			return nil
		}
		wantsTidy := steps-tidied >= b.tidyEvery
		if steps > b.fillAt {
			if fullTurns++; fullTurns == 1 {
				b.disk.Fill(b.leaves)
				b.filled = true
			} else if fullTurns == b.fullFor+2 {
				b.disk.Unfill()
				wantsTidy = true // sooner than the store would look by itself
			}
		}
		if wantsTidy && len(tidy) == 0 {
			tidied = steps
			tidy <- struct{}{}
		}
	}
	b.disk.Stop()
	return fmt.Errorf("%w: %+v", errStalled, e.Status().Processors)
}

// alarms keeps the store's reports of damage. No fault here damages what was synced.
type alarms struct {
	mu    sync.Mutex
	lines []error
}

func (a *alarms) Write(line []byte) (int, error) {
	if text := string(line); strings.Contains(text, "damaged") {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.lines = append(a.lines, errors.New("a false alarm: "+text))
	}
	return len(line), nil
}
