package record

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/lang/value"
)

const (
	// An index finds a name or a cell faster than a scan does only in a shape this wide.
	wideShape = 24
	// maxKnownShapeBytes bounds the shapes kept for reuse: JSON may bring new keys for ever.
	maxKnownShapeBytes = 1 << 20
	// hasDetail marks the type of an encoded field whose detail follows.
	hasDetail = 0x40
)

// Origin describes the delimited text that unchanged records were read from, so that
// one that fails can be given back as it came. The zero Origin stands for JSON.
type Origin struct {
	Header    string // with its line ending
	Delimiter string
}

// Shape is the ordered fields that some records share. It is immutable.
type Shape struct {
	// Fields have their declared types, or Any; each cell carries its actual type.
	Fields []value.Field
	Origin Origin

	encoded  string
	index    map[string]int
	jsonKeys []string // `{"name":` and then `,"name":`
}

// knownShapes makes equal shapes the same pointer most of the time, so that work
// done for a shape can be cached by that pointer. Nothing depends on it for being right.
var knownShapes = struct {
	sync.Mutex
	byEncoding map[string]*Shape
	bytes      int
}{byEncoding: map[string]*Shape{}}

// NewShape returns the shape with the given fields, whose names must differ.
func NewShape(fields []value.Field, origin Origin) *Shape {
	encoded := appendText(appendText(nil, origin.Header), origin.Delimiter)
	for _, f := range fields {
		if encoded = append(appendText(encoded, f.Name), byte(f.Type)); f.Detail != "" {
			encoded[len(encoded)-1] |= hasDetail
			encoded = appendText(encoded, f.Detail)
		}
	}
	if known := knownShape(encoded); known != nil {
		return known
	}
	s := &Shape{Fields: slices.Clone(fields), Origin: origin, encoded: string(encoded)}
	if len(fields) >= wideShape {
		s.index = make(map[string]int, len(fields))
	}
	for i, f := range fields {
		key := []byte{','}
		if i == 0 {
			key[0] = '{'
		}
		key, _ = jsontext.AppendQuote(key, f.Name) // readers let only valid UTF-8 through
		s.jsonKeys = append(s.jsonKeys, string(key)+":")
		if s.index != nil {
			s.index[f.Name] = i
		}
	}
	knownShapes.Lock()
	defer knownShapes.Unlock()
	if knownShapes.bytes += len(encoded); knownShapes.bytes > maxKnownShapeBytes {
		clear(knownShapes.byEncoding)
		knownShapes.bytes = len(encoded)
	}
	knownShapes.byEncoding[s.encoded] = s
	return s
}

func knownShape(encoded []byte) *Shape {
	knownShapes.Lock()
	defer knownShapes.Unlock()
	return knownShapes.byEncoding[string(encoded)]
}

// Index returns the position of a field, or -1.
func (s *Shape) Index(name string) int {
	if s.index != nil {
		if i, ok := s.index[name]; ok {
			return i
		}
		return -1
	}
	for i := range s.Fields {
		if s.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

func appendText[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}
