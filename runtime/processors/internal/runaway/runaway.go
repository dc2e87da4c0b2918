// Package runaway stops a user's program that would fill the node's memory. The interpreters
// count no allocations, so it goes by the whole process's heap, with room for others' work.
package runaway

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/weir/weir/lang/schema"
)

const (
	// lookEvery spares nearly all calls any look at the heap.
	lookEvery = 10 * time.Millisecond

	leastAllowed = 64 << 20
	perMaxSize   = 32
	perInputByte = 64
)

// Watch follows one call of a program.
type Watch struct {
	allowed  uint64
	nextLook time.Time
	// start is the heap at the first look. Beyond suspect, it is worth a collection to see what is in use.
	start, suspect uint64
}

// New starts on a call that began now, and has an input of so many bytes.
func New(now time.Time, maxSize schema.Size, input int) Watch {
	allowed := max(leastAllowed, perMaxSize*uint64(min(maxSize, 1<<40))) + perInputByte*uint64(input)
	return Watch{allowed: allowed, nextLook: now.Add(lookEvery)}
}

// Check fails once the memory in use has grown by more than is allowed.
func (w *Watch) Check(now time.Time) error {
	if now.Before(w.nextLook) {
		return nil
	}
	w.nextLook = now.Add(lookEvery)
	heap := read("/memory/classes/heap/objects:bytes")
	if w.start == 0 {
		w.start, w.suspect = heap, heap+w.allowed
	}
	if heap <= w.suspect {
		return nil
	}
	runtime.GC()
	live := read("/gc/heap/live:bytes")
	if live > w.start+w.allowed {
		return fmt.Errorf("memory grew by more than %d MiB while it ran; look for a loop without end, or raise max_size", w.allowed>>20)
	}
	w.suspect = max(w.suspect, live+w.allowed/2)
	return nil
}

func read(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
