package engine

import (
	"container/heap"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

// A Holder's FlowFiles are pages in its binned lane. Their ranks say all that is known of a
// bin, so there is no index on disk that a purge or a drain could leave behind; the one in
// memory is made from the page headers whenever the chain starts.
//
//	rank = definition:8 key:text index:8 since:8 records:uvarint wanted:uvarint
//
// Definition is a hash of the processor's type and properties. A page that was binned under
// another goes to the returned lane, ranked by since, and is taken from there as input.

// label is a page's rank, without the definition.
type label struct {
	key                           string
	index, since, records, wanted int64
}

func binPrefix(definition uint64, key string) []byte {
	return wire.AppendText(binary.BigEndian.AppendUint64(make([]byte, 0, len(key)+40), definition), key)
}

func (l label) rank(definition uint64) []byte {
	rank := binary.BigEndian.AppendUint64(binPrefix(definition, l.key), uint64(l.index))
	rank = binary.BigEndian.AppendUint64(rank, uint64(l.since))
	return wire.AppendUint(wire.AppendUint(rank, l.records), l.wanted)
}

// labelOf returns the definition 0, which no processor has, for a rank that it cannot read.
func labelOf(page *flowfile.Page) (definition uint64, l label) {
	in := wire.Reader{Rest: page.Rank()}
	fixed := func() uint64 {
		if len(in.Rest) < 8 {
			in.Fail()
			return 0
		}
		return binary.BigEndian.Uint64(in.Take(8))
	}
	definition = fixed()
	l = label{key: string(in.Text()), index: int64(fixed()), since: int64(fixed()), records: int64(in.Uint()), wanted: int64(in.Uint())}
	if in.Err("a rank") != nil {
		return 0, label{}
	}
	return definition, l
}

func (r recipe) hash() uint64 {
	text, _ := json.Marshal([]any{r.Type, r.Properties, r.Constants}) // which came from JSON
	return xxhash.Sum64(text) | 1
}

// returnBinned makes input of the FlowFiles that were binned under another definition.
func (c *consumer) returnBinned() error {
	in := c.stage.inbound
	if binned, _ := in.binned.Totals(); binned.Pages == 0 || !c.stage.runs() {
		return nil
	}
	own := c.stage.recipe.hash()
	isOwn := func(page *flowfile.Page) bool {
		definition, _ := labelOf(page)
		return definition == own && page.Damage == nil
	}
	return handler{c.runner}.eachBatch(in.binned, isOwn, func(t *txn, page *flowfile.Page) {
		if page.Damage != nil {
			t.readPage(page) // which sets it aside
			return
		}
		_, l := labelOf(page)
		t.tx.Remove(page)
		t.check(stored.Classify(t.tx.Add(in.returned, binary.BigEndian.AppendUint64(nil, uint64(l.since)), *page)))
	})
}

// member is a FlowFile of a bin that is in memory, and so not yet in a page.
type member struct {
	file                 *component.FlowFile
	index, since, wanted int64
}

// bin holds, in this order, front, its pages and back. Between transactions there are only pages.
type bin struct {
	component.Bin
	// front is what is left of a page that was partly released.
	front, back []member
	pages       int
	// position is its place in the heap.
	position int
	touched  bool
}

// bins is the index of a binned lane.
type bins struct {
	byKey     map[string]*bin
	byAge     binsByAge
	flowFiles int64
	// lastSince makes each FlowFile's time later than the one before, which orders the pages.
	lastSince int64
}

func loadBins(lane *flowfile.Queue) (*bins, error) {
	all := &bins{byKey: map[string]*bin{}}
	if binned, _ := lane.Totals(); binned.Pages == 0 {
		return all, nil
	}
	return all, lane.Walk(func(page *flowfile.Page) error {
		_, l := labelOf(page)
		all.add(l, page.Count, page.Size).pages++
		all.lastSince = max(all.lastSince, l.since+page.Count)
		return nil
	})
}

func (all *bins) add(l label, count, size int64) *bin {
	b := all.byKey[l.key]
	if b == nil {
		b = &bin{Bin: component.Bin{Key: l.key, Since: time.Unix(0, l.since)}}
		all.byKey[l.key] = b
		heap.Push(&all.byAge, b)
	} else if l.since < b.Since.UnixNano() {
		all.setSince(b, l.since)
	}
	b.Count, b.Size, b.Records, b.Wanted = b.Count+count, b.Size+size, b.Records+l.records, max(b.Wanted, l.wanted)
	all.flowFiles += count
	return b
}

func (all *bins) subtract(b *bin, count, size int64) {
	b.Count, b.Size = b.Count-count, b.Size-size
	all.flowFiles -= count
}

func (all *bins) setSince(b *bin, since int64) {
	b.Since = time.Unix(0, since)
	heap.Fix(&all.byAge, b.position)
}

func (all *bins) remove(b *bin) {
	all.subtract(b, b.Count, b.Size)
	delete(all.byKey, b.Key)
	heap.Remove(&all.byAge, b.position)
	b.front, b.back = nil, nil
}

func (all *bins) Bin(key string) *component.Bin {
	if b := all.byKey[key]; b != nil {
		return &b.Bin
	}
	return nil
}

func (all *bins) Oldest() *component.Bin {
	if len(all.byAge) == 0 {
		return nil
	}
	return &all.byAge[0].Bin
}

func (all *bins) AllBins() []*component.Bin {
	listed := make([]*component.Bin, 0, len(all.byKey))
	for b := range maps.Values(all.byKey) {
		listed = append(listed, &b.Bin)
	}
	slices.SortFunc(listed, func(a, b *component.Bin) int { return a.Since.Compare(b.Since) })
	return listed
}

func (all *bins) Held() (int, int64) { return len(all.byKey), all.flowFiles }

// binsByAge is a heap.Interface.
type binsByAge []*bin

func (h binsByAge) Len() int           { return len(h) }
func (h binsByAge) Less(i, j int) bool { return h[i].Since.Before(h[j].Since) }

func (h binsByAge) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i, j
}

func (h *binsByAge) Push(x any) {
	x.(*bin).position = len(*h)
	*h = append(*h, x.(*bin))
}

func (h *binsByAge) Pop() any {
	last := (*h)[len(*h)-1]
	(*h)[len(*h)-1], *h = nil, (*h)[:len(*h)-1]
	return last
}
