package engine

import "errors"

var errOutOfTurn = errors.New("an earlier transaction did not commit")

// line makes transactions that run side by side commit in the order in which they began.
type line struct {
	last chan bool
	// independent lets a transaction commit although an earlier one did not.
	independent bool
}

// turn is a place in a line. A nil turn never waits.
type turn struct {
	previous, own chan bool
	independent   bool
}

func (l *line) next() *turn {
	t := &turn{previous: l.last, own: make(chan bool, 1), independent: l.independent}
	l.last = t.own
	return t
}

// await waits for the turn, and returns whether the transaction may commit.
func (t *turn) await() bool {
	return t == nil || t.previous == nil || <-t.previous || t.independent
}

func (t *turn) pass(submitted bool) {
	if t != nil {
		t.own <- submitted
	}
}
