package simulation

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/weir/weir/runtime/component"
)

// The attribute "key" of an input decides what the flow does with it. Only small inputs
// get the keys that cause trouble, since each of their pieces may cost a transaction.
const (
	plainKeys = 5 // "0" to "4"

	keyRejected   = "5" // by a picky destination, as bad data
	keyTimesOut   = "6" // there, at every attempt
	keyCrashes    = "7" // makes it panic
	keySpoils     = "8" // makes spoil fail after a large split
	keyNotANumber = "x"
)

var troubleKeys = []string{keyRejected, keyTimesOut, keyCrashes, keySpoils, keyNotANumber}

type rowKind int

const (
	goodRow    rowKind = iota
	mistyped           // its n is text, so that no expression can use it
	unreadable         // not JSON
)

// row is one line of JSON.
type row struct {
	id, n, padding int
	kind           rowKind
}

var alphabet = strings.Repeat("abcdefghijklmnopqrstuvwxyz0123456789_", 20_000)

func (r row) appendTo(text []byte) []byte {
	text = strconv.AppendInt(append(text, `{"id":`...), int64(r.id), 10)
	switch r.kind {
	case unreadable:
		return append(text, ",oops}\n"...)
	case mistyped:
		text = append(text, `,"n":"none"`...)
	case goodRow:
		text = strconv.AppendInt(append(text, `,"n":`...), int64(r.n), 10)
	}
	text = append(append(text, `,"pad":"`...), alphabet[r.id%37:][:r.padding]...)
	return append(text, "\"}\n"...)
}

// item is the model of a FlowFile. Trail and lap tell apart all the paths to a processor.
type item struct {
	input, key string
	trail      string
	lap, laps  int
	rows       []row
	// inOrder says that nothing on its path may reorder.
	inOrder bool
}

func (it item) with(rows ...row) item {
	it.rows = rows
	return it
}

func (it item) text() (text []byte) {
	for _, r := range it.rows {
		text = r.appendTo(text)
	}
	return text
}

func (it item) attrs() component.Attrs {
	return component.Attrs{}.With("input", it.input).With("key", it.key).With("trail", it.trail).
		With("lap", strconv.Itoa(it.lap)).With("laps", strconv.Itoa(it.laps))
}

// sighting is a FlowFile at its end. Path names that place and the way there.
type sighting struct{ path, what string }

func sight(place string, attrs component.Attrs, text []byte) sighting {
	get := func(name string) string { value, _ := attrs.Get(name); return value }
	text = bytes.TrimSuffix(text, []byte("\n"))
	return sighting{
		path: place + " by " + get("trail") + " lap " + get("lap"),
		what: fmt.Sprintf("%s %.24s (%d bytes, %08x)", get("input"), text, len(text), crc32.ChecksumIEEE(text)),
	}
}

// randomInputs makes what one sender has to send. Its name is the start of their trail.
func randomInputs(random *rand.Rand, sender string, count int, long bool) []item {
	inputs := make([]item, count)
	longAt := random.IntN(count)
	for i := range inputs {
		it := item{input: sender + strconv.Itoa(i), trail: sender, laps: 1 + random.IntN(3), inOrder: true}
		it.key = strconv.Itoa(random.IntN(plainKeys))
		rows, padding := 1+random.IntN(5), pick(random, 10, 10, 10, 200, 3000)
		switch {
		case long && i == longAt: // more than a page, so that a split passes pieces on before its end
			rows, padding = 1030+random.IntN(200), 10
		case random.IntN(60) == 0: // more than a block, so that it is stored content
			rows, padding = 2, 140_000
		case random.IntN(4) == 0:
			it.key = pick(random, troubleKeys...)
		}
		for range rows {
			r := row{id: random.IntN(1_000_000), n: random.IntN(100), padding: padding}
			if random.IntN(10+rows/10) == 0 {
				r.kind = pick(random, mistyped, unreadable)
			}
			it.rows = append(it.rows, r)
		}
		inputs[i] = it
	}
	return inputs
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
