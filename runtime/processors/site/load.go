package site

import (
	"cmp"
	"sync/atomic"
)

// A receiver holds a batch's small FlowFiles in memory until it commits. So no FlowFile
// starts once a batch has reached one of these; the last one may be of any size.
const (
	maxBatchFiles = 16_384
	maxBatchBytes = 16 << 20
)

// load measures a batch, in the same way at both ends.
type load struct{ files, bytes int64 }

func (l *load) addHeader(body []byte, attributes int) {
	l.files++
	l.bytes += int64(len(body) + attributes*attributeWeight)
}

func (l *load) addContent(body []byte) { l.bytes += int64(len(body)) }

func (l *load) full() bool { return l.files >= maxBatchFiles || l.bytes >= maxBatchBytes }

// leastBatchBytes is what a line must carry between two breaks, for small FlowFiles to get through.
const leastBatchBytes = 16 << 10

// budget is how large a sender makes its batches. It follows what the line has carried, as a
// batch that breaks off starts over, and a large one might never get through.
type budget struct{ bytes atomic.Int64 }

func (b *budget) limit() int64 { return cmp.Or(b.bytes.Load(), maxBatchBytes) }

func (b *budget) broke(under load) {
	b.bytes.Store(max(min(under.bytes, b.limit())/4, leastBatchBytes))
}

func (b *budget) held() { b.bytes.Store(min(2*b.limit(), maxBatchBytes)) }
