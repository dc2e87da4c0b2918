// Package flowfile keeps queues of pages, and the state of processors, in Pebble.
//
// A page is a run of FlowFiles under one key. Its body means nothing here; its header
// says how much it holds and which content it needs. Numbers in keys are big-endian.
//
//	m name                      -> the store's id, and the counters
//	o name                      -> owner
//	q owner lane                -> pages, FlowFiles and bytes in the queue
//	p owner lane rank sequence  -> page
//	s owner key                 -> state
//	c segment                   -> live bytes of a content segment
//	r segment sequence          -> the extents of that segment which a page needs
//	h hold sequence             -> the key of a page that has the hold
//
// Totals are stored, so opening reads one key a queue and one a segment however long
// the backlog is.
//
// Opening inspects Pebble's logs first. A torn tail is dropped. Damaged commits in a
// write-ahead log, and damaged blocks in a table that has failed a read, are set aside and
// reported; the rest is kept, and the q, c and r keys are rebuilt.
// A damaged manifest is refused.
package flowfile
