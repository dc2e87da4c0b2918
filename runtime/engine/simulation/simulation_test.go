package simulation

import (
	"errors"
	"flag"
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

var (
	cuts      = flag.Int("cuts", 0, "how many power cuts to survive; 0 is a quick slice")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first scenario")
	onlySeed  = flag.Uint64("seed", 0, "play only this scenario")
)

// A scenario often waits for a timer, so several share a core.
const scenariosPerCore = 4

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// quickSlice returns the power cuts and the scenarios at once that take a few seconds.
func quickSlice() (cuts, atOnce int) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 20, 2
	}
	return 500, 4
}

// search plays scenarios until there have been so many power cuts, or a violation.
func search(t *testing.T, first uint64, cuts, atOnce int, swallows func(path string) bool) (total figures, violation error) {
	var mu sync.Mutex
	var played atomic.Uint64
	var workers sync.WaitGroup
	for range atOnce {
		dir := t.TempDir()
		workers.Go(func() {
			for more := true; more; {
				f, err := simulateSeed(first+played.Add(1)-1, dir, swallows)
				mu.Lock()
				if total.add(f); violation == nil {
					violation = err
				}
				more = violation == nil && total.cuts < cuts
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return total, violation
}

func simulateSeed(seed uint64, dir string, swallows func(path string) bool) (f figures, err error) {
	s, err := newScenario(seed, dir)
	if s.swallows = swallows; swallows != nil {
		s.patience = time.Second
	}
	if err == nil {
		f, err = s.simulate()
	}
	// Without its fsyncs a queue may count pages that are gone, and never drain. That takes
	// a clock to find, so it is not accepted as the violation that is looked for.
	if swallows != nil && errors.Is(err, errStalled) {
		return f, nil
	}
	if err != nil {
		err = fmt.Errorf("seed %d: %w\n\n%s\nThe seed replays all but the scheduling of goroutines, so run it many times:\n"+
			"go test ./runtime/engine/simulation -run PowerCuts -seed %[1]d -count 200 -failfast", seed, err, s.flow.hcl())
	}
	return f, err
}

func TestPromisesHoldThroughPowerCuts(t *testing.T) {
	var total figures
	var violation error
	switch {
	case *onlySeed != 0:
		total, violation = simulateSeed(*onlySeed, t.TempDir(), nil)
	case *cuts != 0:
		total, violation = search(t, *firstSeed, *cuts, scenariosPerCore*runtime.GOMAXPROCS(0), nil)
	default:
		cuts, atOnce := quickSlice()
		total, violation = search(t, *firstSeed, cuts, atOnce, nil)
	}
	t.Logf("%+v", total)
	if violation != nil {
		t.Fatal(violation)
	}
}

func TestSimulationBitesWithoutAnFsync(t *testing.T) {
	for _, suffix := range []string{".content", ".log", ".events"} {
		t.Run(suffix, func(t *testing.T) {
			total, violation := search(t, 1, 1000, 1, func(name string) bool { return path.Ext(name) == suffix })
			require.Error(t, violation)
			require.Regexp(t, `lost: |out of order|a leak|differences in the|broken lineage|got the intent|is damaged|is not empty`, violation.Error())
			t.Logf("within %d cuts: %.300s", total.cuts, violation)
		})
	}
}
