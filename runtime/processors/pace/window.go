package pace

import (
	"encoding/binary"
	"math"
	"time"
)

// What passes within one slot is counted as of its last moment, which errs on the safe side.
const slotsPerPeriod = 32

// window is what has passed in the last period, oldest first. It is stored as its limit and
// then its passages, in numbers of eight bytes.
type window struct {
	passed      []passage
	used, limit float64
	period      time.Duration
	now         int64
}

type passage struct {
	at     int64
	amount float64
}

func readWindow(stored []byte, limit float64, period time.Duration, now time.Time) window {
	w := window{limit: limit, period: period, now: now.UnixNano()}
	if len(stored) < 8 {
		return w
	}
	// What passed under a higher limit takes the same share of this one, and so no longer than it did.
	scale := min(1, limit/math.Float64frombits(binary.BigEndian.Uint64(stored)))
	for stored = stored[8:]; len(stored) >= 16; stored = stored[16:] {
		// A clock that was set back must not stop the flow until it has caught up.
		p := passage{min(int64(binary.BigEndian.Uint64(stored)), w.now), scale * math.Float64frombits(binary.BigEndian.Uint64(stored[8:]))}
		if p.amount > 0 && w.end(p) > w.now {
			w.passed, w.used = append(w.passed, p), w.used+p.amount
		}
	}
	return w
}

func (w *window) bytes() []byte {
	stored := binary.BigEndian.AppendUint64(make([]byte, 0, 8+16*len(w.passed)), math.Float64bits(w.limit))
	for _, p := range w.passed {
		stored = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(stored, uint64(p.at)), math.Float64bits(p.amount))
	}
	return stored
}

// end is when a passage no longer counts.
func (w *window) end(p passage) int64 {
	return p.at + max(int64(w.period), int64(min(float64(w.period)*p.amount/w.limit, float64(longestDebt))))
}

// admit counts a cost if there is room for it.
func (w *window) admit(cost float64) bool {
	if len(w.passed) > 0 && w.used+cost > w.limit {
		return false
	}
	w.used += cost
	if slot, last := int64(w.period/slotsPerPeriod), len(w.passed)-1; last >= 0 && w.passed[last].at/slot == w.now/slot {
		w.passed[last] = passage{w.now, w.passed[last].amount + cost}
	} else if cost > 0 {
		w.passed = append(w.passed, passage{w.now, cost})
	}
	return true
}

// roomAt returns when a cost that was refused will be admitted.
func (w *window) roomAt(cost float64) time.Time {
	used, at := w.used, w.now
	for _, p := range w.passed {
		if used, at = used-p.amount, max(at, w.end(p)); used+cost <= w.limit {
			break
		}
	}
	return time.Unix(0, at)
}
