package site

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
