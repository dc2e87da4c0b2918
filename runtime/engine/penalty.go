package engine

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

// A failure that is fed back into its own cycle would go round as fast as the disk
// allows. So it waits out the failing stage's backoff in the reader's delayed lane,
// where it holds nobody up. A page's rank there is when it is due, as big-endian Unix
// nanoseconds.

const shortestPenalty = 10 * time.Millisecond

func failureCount(f *component.FlowFile) int {
	text, _ := f.Attrs.Get(component.AttrErrorCount)
	count, _ := strconv.Atoi(text)
	return max(count, 0)
}

// countFailure raises error.count on a failure that will come round again. The count
// of an earlier loop does not carry over.
func (s *stage) countFailure(f *component.FlowFile) {
	if len(s.loop) == 0 {
		return
	}
	count := 1
	last, _ := f.Attrs.Get(component.AttrErrorProcessor)
	if _, sameLoop := slices.BinarySearch(s.loop, graph.Address(last)); sameLoop {
		count += failureCount(f)
	}
	f.Attrs = f.Attrs.With(component.AttrErrorProcessor, string(s.Address)).With(component.AttrErrorCount, strconv.Itoa(count))
}

func (s *stage) penalty(failures int) time.Duration { return max(s.backoff(failures), shortestPenalty) }

// loopPatience is long enough for the stage's attempts at a looping failure, and not for one more.
func (s *stage) loopPatience() time.Duration {
	patience := s.penalty(s.Retry.Attempts) / 2
	for failures := 1; failures < s.Retry.Attempts && patience < math.MaxInt64/2; failures++ {
		patience += s.penalty(failures)
	}
	return patience
}

func rankAfter(penalty time.Duration) []byte {
	if penalty == 0 {
		return nil
	}
	return binary.BigEndian.AppendUint64(nil, uint64(time.Now().Add(penalty).UnixNano()))
}

// leavesForNextRun ends the loops of a single run. It goes by the time since data last
// came in, as a flow can change error.count.
func (c *consumer) leavesForNextRun(due time.Time) bool {
	return c.engine.options.Once && due.Sub(time.Unix(0, c.engine.lastIntake.Load())) > c.stage.patience
}

// promote moves the delayed pages that are due to the back of the queue, and notes when the next is.
func (c *consumer) promote() error {
	for {
		now := time.Now()
		c.nextDue = time.Time{}
		pages, err := take(c.stage.inbound.delayed, deliveryBatch, func(page *flowfile.Page) flowfile.Choice {
			switch due := time.Unix(0, int64(binary.BigEndian.Uint64(page.Rank()))); {
			case c.leavesForNextRun(due):
				return flowfile.Stop
			case due.After(now):
				c.nextDue = due
				return flowfile.Stop
			}
			return flowfile.Take
		})
		if len(pages) == 0 {
			return err
		}
		t := c.begin()
		for _, page := range pages {
			if page.Damage != nil {
				t.readPage(page) // which sets it aside
				continue
			}
			t.tx.Remove(page)
			t.check(stored.Classify(t.tx.Add(c.stage.inbound.arrived, nil, *page)))
		}
		if err := t.commitOrRelease(&batch{pages: pages}); err != nil {
			return err
		}
	}
}
