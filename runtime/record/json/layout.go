package json

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/typed"
)

// maxKnownKeyBytes bounds the layouts that a reader remembers: JSON may bring new keys for ever.
const maxKnownKeyBytes = 256 << 10

// layout is what the objects with the same keys share.
type layout struct {
	keys  string // as in members
	shape *record.Shape
	// declared holds each key's position in the rules.
	declared []int
	// problem is set instead of the two if a key is repeated.
	problem error
}

// layouts finds the layout for an object's keys, without allocation once it has seen them.
type layouts struct {
	last   *layout
	byKeys map[string]*layout
	bytes  int
}

func (l *layouts) find(keys []byte, rules *typed.Rules) *layout {
	if l.last != nil && l.last.keys == string(keys) {
		return l.last
	}
	if l.last = l.byKeys[string(keys)]; l.last == nil {
		if l.bytes += len(keys); l.byKeys == nil || l.bytes > maxKnownKeyBytes {
			l.byKeys, l.bytes = map[string]*layout{}, len(keys)
		}
		l.last = newLayout(keys, rules)
		l.byKeys[l.last.keys] = l.last
	}
	return l.last
}

func newLayout(keys []byte, rules *typed.Rules) *layout {
	l := &layout{keys: string(keys)}
	var fields []value.Field
	seen := map[string]bool{}
	// The keys have been validated, and one after the other they are a stream of strings.
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(keys)); ; {
		key, err := decoder.ReadToken()
		if err != nil {
			break
		}
		field := value.Field{Name: key.String()}
		if seen[field.Name] {
			return &layout{keys: l.keys, problem: repeatedKey(field.Name)}
		}
		seen[field.Name] = true
		position := rules.Position(field.Name)
		if position != typed.Undeclared {
			field = rules.Fields[position]
		}
		fields, l.declared = append(fields, field), append(l.declared, position)
	}
	l.shape = record.NewShape(fields, record.Origin{})
	return l
}
