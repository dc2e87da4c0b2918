package simulation

import (
	"slices"

	"github.com/weir/weir/lang/schema"
)

// behaviour is the model of a processor. It shares no code with the engine.
type behaviour func(it item, emit func(relationship string, it item))

// delivery is the relationship on which a destination's model reports its effect.
const delivery = "delivered"

func tagging(tag string) behaviour {
	return func(it item, emit func(string, item)) {
		it.trail += tag
		emit(schema.Success, it)
	}
}

func countingLaps(it item, emit func(string, item)) {
	it.lap++
	emit(schema.Success, it)
}

func looping(it item, emit func(string, item)) {
	if it.lap < it.laps {
		emit("again", it)
	} else {
		emit("unmatched", it)
	}
}

func failingOn(keys ...string) behaviour {
	return func(it item, emit func(string, item)) {
		if slices.Contains(keys, it.key) {
			emit(schema.Failure, it)
		} else {
			emit(schema.Success, it)
		}
	}
}

func delivering(refused ...string) behaviour {
	return func(it item, emit func(string, item)) {
		if !slices.Contains(refused, it.key) {
			emit(delivery, it)
		}
		failingOn(refused...)(it, emit)
	}
}

// routes is the conditions that both kinds of router are given, over a number.
func routes(n int) (names []string) {
	if n%2 == 0 {
		names = append(names, "even")
	}
	if n%3 == 0 {
		names = append(names, "third")
	}
	if names == nil {
		return []string{"unmatched"}
	}
	return names
}

func routingByKey(it item, emit func(string, item)) {
	if it.key == keyNotANumber {
		emit(schema.Failure, it)
		return
	}
	for _, name := range routes(int(it.key[0] - '0')) {
		emit(name, it)
	}
}

// failRows sends each row of the given kinds to failure, and returns the others. Rows that
// fail for different reasons need not keep their order.
func failRows(it item, emit func(string, item), kinds ...rowKind) (good []row) {
	it.inOrder = false
	for _, r := range it.rows {
		if slices.Contains(kinds, r.kind) {
			emit(schema.Failure, it.with(r))
		} else {
			good = append(good, r)
		}
	}
	return good
}

func splitting(size int, failing ...rowKind) behaviour {
	return func(it item, emit func(string, item)) {
		for piece := range slices.Chunk(failRows(it, emit, failing...), size) {
			emit(schema.Success, it.with(piece...))
		}
		emit(schema.Original, it)
	}
}

func incrementing(it item, emit func(string, item)) {
	good := failRows(it, emit, mistyped, unreadable)
	for i := range good {
		good[i].n++
	}
	if len(good) > 0 {
		emit(schema.Success, it.with(good...))
	}
}

func routingRows(it item, emit func(string, item)) {
	routed := map[string][]row{}
	for _, r := range failRows(it, emit, mistyped, unreadable) {
		for _, name := range routes(r.n) {
			routed[name] = append(routed[name], r)
		}
	}
	for name, rows := range routed {
		emit(name, it.with(rows...))
	}
}

// expectation is what must be seen at the end of each path.
type expectation struct {
	byPath map[string][]string
	// anyOrder marks the paths on which order is not promised.
	anyOrder map[string]bool
}

func (f *flow) expect(received []item) expectation {
	e := expectation{map[string][]string{}, map[string]bool{}}
	end := func(place string, it item) {
		s := sight(place, it.attrs(), it.text())
		e.byPath[s.path] = append(e.byPath[s.path], s.what)
		e.anyOrder[s.path] = e.anyOrder[s.path] || !it.inOrder
	}
	var enter func(*processor, item)
	enter = func(p *processor, it item) {
		it.inOrder = it.inOrder && !p.reorders
		p.model(it, func(relationship string, it item) {
			if relationship == delivery {
				end(p.name, it)
			}
			if relationship == schema.Failure && p.keepsDeadLetters() {
				end(deadLettersOf(p.name), it)
			}
			for _, next := range p.readers[relationship] {
				enter(next, it)
			}
		})
	}
	for _, it := range received {
		enter(f.sourceOf[it.trail], it)
	}
	return e
}

func deadLettersOf(name string) string { return "the dead letters of " + name }
