package engine

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

const signBit = 1 << 63

// sort moves all that waits into the lane of the stage's order, where a page holds
// FlowFiles of one rank. The store's keys are then the index, at any depth.
func (c *consumer) sort() error {
	if c.stage.Queue.Order == graph.FirstInFirstOut {
		return nil
	}
	sorted := c.queues()[0]
	for _, q := range c.stage.inbound.waiting {
		// What arrives meanwhile waits for the next batch, or none might ever start.
		for waiting, _ := q.Totals(); q != sorted && waiting.Pages > 0; {
			pages, err := take(q, deliveryBatch, func(*flowfile.Page) flowfile.Choice { return flowfile.Take })
			if len(pages) > 0 {
				err = c.sortInto(sorted, &batch{pages: pages})
			}
			if err != nil {
				return err
			} else if len(pages) == 0 {
				break
			}
			waiting.Pages -= int64(len(pages))
		}
	}
	return nil
}

func (c *consumer) sortInto(sorted *flowfile.Queue, b *batch) error {
	type ranked struct {
		rank []byte
		file *component.FlowFile
	}
	t := c.begin()
	t.tx.UseReserve()
	var all []ranked
	for _, page := range b.pages {
		if files := t.readPage(page); files != nil {
			for _, f := range files {
				all = append(all, ranked{rankOf(c.stage.Queue.Order, f), f})
			}
			t.tx.Remove(page)
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return bytes.Compare(a.rank, b.rank) })
	var page stored.PageBuilder
	for i, r := range all {
		if page.Add(r.file); page.Full() || i == len(all)-1 || !bytes.Equal(r.rank, all[i+1].rank) {
			t.check(stored.Classify(t.tx.Add(sorted, r.rank, page.Seal())))
		}
	}
	return t.commitOrRelease(b)
}

// rankOf returns bytes that sort as f should, and are no prefix of another rank.
func rankOf(order graph.Order, f *component.FlowFile) []byte {
	switch order {
	case graph.OldestFirst:
		return binary.BigEndian.AppendUint64(nil, uint64(f.Created)^signBit)
	case graph.NewestFirst:
		return binary.BigEndian.AppendUint64(nil, ^(uint64(f.Created) ^ signBit))
	default:
		return priorityRank(f)
	}
}

// priorityRank puts numbers first, then other text, then FlowFiles without a priority.
func priorityRank(f *component.FlowFile) []byte {
	const number, text, none = 0, 1, 2
	priority, _ := f.Attrs.Get(component.AttrPriority)
	if priority = strings.TrimSpace(priority); priority == "" {
		return []byte{none}
	}
	n, err := strconv.ParseFloat(priority, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return append(append([]byte{text}, strings.ReplaceAll(priority, "\x00", "\x01")...), 0)
	}
	bits := math.Float64bits(n) | signBit
	if n < 0 {
		bits = ^bits &^ signBit
	}
	// A float cannot tell large whole numbers apart, such as times in nanoseconds.
	whole, _ := strconv.ParseInt(priority, 10, 64)
	if math.Abs(n) < 1<<53 {
		whole = 0
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte{number}, bits), uint64(whole)^signBit)
}
