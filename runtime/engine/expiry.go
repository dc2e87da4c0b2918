package engine

import (
	"math"
	"time"

	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/provenance"
)

// A sweep reads every page header, so it is not done more often than this without need.
const (
	shortestSweepPeriod = 100 * time.Millisecond
	longestSweepPeriod  = time.Minute
)

// expiryCutoff returns the creation time before which FlowFiles have expired.
func (c *consumer) expiryCutoff() int64 {
	if c.stage.Queue.ExpireAfter == 0 {
		return math.MinInt64
	}
	return c.engine.now().Add(-c.stage.Queue.ExpireAfter).UnixNano()
}

// sweep drops the expired FlowFiles, if it is time to look. It also runs while the
// processor is disabled or held back, so that expiry makes room.
func (c *consumer) sweep() error {
	if c.stage.Queue.ExpireAfter == 0 || time.Now().Before(c.nextSweep) {
		return nil
	}
	c.nextSweep = time.Time{}
	if waiting, _ := c.stage.inbound.queued(); waiting.Pages == 0 {
		return nil
	}
	c.nextSweep = time.Now().Add(min(max(c.stage.Queue.ExpireAfter/4, shortestSweepPeriod), longestSweepPeriod))
	cutoff := c.expiryCutoff()
	for _, q := range c.stage.inbound.held {
		for {
			pages, err := take(q, deliveryBatch, func(page *flowfile.Page) flowfile.Choice {
				if page.Oldest < cutoff {
					return flowfile.Take
				}
				return flowfile.Skip
			})
			if len(pages) > 0 {
				err = c.expire(&batch{pages: pages}, cutoff)
			}
			if err != nil {
				return err
			} else if len(pages) == 0 {
				break
			}
		}
	}
	return nil
}

func (c *consumer) expire(b *batch, cutoff int64) error {
	t := c.begin()
	t.tx.UseReserve()
	fr := &t.frames[0]
	for _, page := range b.pages {
		files := t.readPage(page)
		if files == nil {
			continue
		}
		t.leave(page, files, func(i int) bool {
			if files[i].Created >= cutoff {
				return true
			}
			fr.tally.expired++
			fr.note(provenance.Expire, files[i], "", "")
			return false
		})
	}
	return t.commitOrRelease(b)
}

func (t *txn) commitOrRelease(b *batch) error {
	err := t.commit(nil)
	if err != nil {
		b.release()
	}
	return err
}
