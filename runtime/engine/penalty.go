package engine

import (
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

// A failure that is fed back into its own cycle would go round as fast as the disk
// allows. So it waits out the failing stage's backoff in the reader's delayed lane,
// where it holds nobody up. A page's rank there is two times in Unix nanoseconds:
//
//	rank = due:uint64 exhausted:uint64
//
// The second is when its FlowFiles used up a round of attempts, or 0. A single run
// leaves those that did so during it for the next run.

// penalty is the wait of a FlowFile that has failed. The zero penalty is none.
type penalty struct {
	wait               time.Duration
	applies, exhausted bool
}

// loopsTo reports whether a port carries failures back into their own cycle, to target.
func (p *port) loopsTo(target *stage) bool { return slices.Contains(p.looping, target) }

func failureCount(f *component.FlowFile) int {
	text, _ := f.Attrs.Get(component.AttrErrorCount)
	count, _ := strconv.Atoi(text)
	return max(count, 0)
}

// countFailure raises error.count on a failure that will come round again.
func (s *stage) countFailure(f *component.FlowFile) {
	if len(s.failure.looping) > 0 {
		f.Attrs = f.Attrs.With(component.AttrErrorCount, strconv.Itoa(failureCount(f)+1))
	}
}

func (s *stage) penaltyOf(f *component.FlowFile) penalty {
	count := failureCount(f)
	return penalty{applies: true, exhausted: count%s.Retry.Attempts == 0, wait: s.backoff(count)}
}

func (p penalty) rank() []byte {
	if !p.applies {
		return nil
	}
	now, exhausted := time.Now(), int64(0)
	if p.exhausted {
		exhausted = now.UnixNano()
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(now.Add(p.wait).UnixNano())), uint64(exhausted))
}

// promote moves the delayed pages that are due to the back of the queue, and notes when the next is.
func (c *consumer) promote() error {
	for {
		now := time.Now()
		c.nextDue = time.Time{}
		pages, err := take(c.stage.inbound.delayed, deliveryBatch, func(page *flowfile.Page) flowfile.Choice {
			rank := page.Rank()
			due, exhausted := time.Unix(0, int64(binary.BigEndian.Uint64(rank))), int64(binary.BigEndian.Uint64(rank[8:]))
			switch {
			case c.engine.options.Once && exhausted >= c.started.UnixNano():
				return flowfile.Skip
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
