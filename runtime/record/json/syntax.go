package json

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/weir/weir/runtime/record"
)

const (
	// maxDepth is the nesting that jsontext allows, so that what is read can be evaluated.
	maxDepth = 10_000
	// maxComparedKeys bounds the keys of a nested object that are compared with each other here.
	maxComparedKeys = 32
	// invalid is the offset that stands for a syntax error, or for text that stops short.
	invalid = -1
)

// syntax checks the grammar of JSON in half the time that jsontext takes. It words no
// errors and leaves the rare cases to jsontext, against which the tests hold it.
//
// Each method takes the offset at which something starts, and returns the one after it.
type syntax struct {
	text []byte
	// spaced and escaped are set by space between tokens and by a backslash.
	spaced, escaped bool
	// unsure is set where there may be a repeated key or half of a surrogate pair.
	unsure bool
	// openKeys holds the keys of the nested objects that are open.
	openKeys [][]byte
}

// at returns the byte at an offset, or NUL, which fits nowhere in JSON.
func (s *syntax) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

func (s *syntax) space(i int) int {
	for isSpace(s.at(i)) {
		i, s.spaced = i+1, true
	}
	return i
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func (s *syntax) value(i, depth int) int {
	switch c := s.at(i); c {
	case '"':
		return s.string(i)
	case '{':
		return s.object(i, depth+1, nil)
	case '[':
		return s.array(i, depth+1)
	case 't':
		return s.literal(i, "true")
	case 'f':
		return s.literal(i, "false")
	case 'n':
		return s.literal(i, "null")
	}
	return s.number(i)
}

func (s *syntax) literal(i int, word string) int {
	if end := i + len(word); end <= len(s.text) && string(s.text[i:end]) == word {
		return end
	}
	return invalid
}

// object adds its members to top, or if that is nil checks that their keys differ.
func (s *syntax) object(i, depth int, top *members) int {
	if depth > maxDepth {
		return invalid
	}
	if i = s.space(i + 1); s.at(i) == '}' {
		return i + 1
	}
	for outer := len(s.openKeys); s.at(i) == '"'; i = s.space(i + 1) {
		keyEnd := s.string(i)
		colon := s.space(keyEnd)
		if s.at(colon) != ':' {
			break
		}
		key, start := s.text[i:keyEnd], s.space(colon+1)
		end := s.value(start, depth)
		if end == invalid {
			break
		}
		if top != nil {
			top.keys, top.values = append(top.keys, key...), append(top.values, s.text[start:end])
		} else if !s.unsure {
			s.compareKey(key, outer)
		}
		if i = s.space(end); s.at(i) == '}' {
			s.openKeys = s.openKeys[:outer]
			return i + 1
		} else if s.at(i) != ',' {
			break
		}
	}
	return invalid
}

func (s *syntax) compareKey(key []byte, outer int) {
	earlier := s.openKeys[outer:]
	s.unsure = len(earlier) == maxComparedKeys || s.escaped && bytes.IndexByte(key, '\\') >= 0
	for _, other := range earlier {
		if len(other) == len(key) && other[1] == key[1] && string(other) == string(key) {
			s.unsure = true
		}
	}
	s.openKeys = append(s.openKeys, key)
}

func (s *syntax) array(i, depth int) int {
	if depth > maxDepth {
		return invalid
	}
	if i = s.space(i + 1); s.at(i) == ']' {
		return i + 1
	}
	for {
		switch i = s.space(s.value(i, depth)); s.at(i) {
		case ',':
			i = s.space(i + 1)
		case ']':
			return i + 1
		default:
			return invalid
		}
	}
}

func (s *syntax) string(i int) int {
	for i++; i != invalid; {
		if i+8 <= len(s.text) {
			stops := record.JSONStops(binary.LittleEndian.Uint64(s.text[i:]))
			if stops == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(stops) / 8
		}
		switch c := s.at(i); {
		case c == '"':
			return i + 1
		case c == '\\':
			i = s.escape(i)
		case c < ' ':
			return invalid
		default:
			i++
		}
	}
	return invalid
}

func (s *syntax) escape(i int) int {
	s.escaped = true
	if strings.IndexByte(`"\/bfnrt`, s.at(i+1)) >= 0 {
		return i + len(`\n`)
	}
	if s.at(i+1) != 'u' {
		return invalid
	}
	for digit := range 4 {
		if strings.IndexByte("0123456789abcdefABCDEF", s.at(i+2+digit)) < 0 {
			return invalid
		}
	}
	s.unsure = s.unsure || s.at(i+2) == 'd' || s.at(i+2) == 'D'
	return i + len(`\u0000`)
}

func (s *syntax) number(i int) int {
	if s.at(i) == '-' {
		i++
	}
	if s.at(i) == '0' {
		i++
	} else {
		i = s.digits(i)
	}
	if s.at(i) == '.' {
		i = s.digits(i + 1)
	}
	if c := s.at(i); c == 'e' || c == 'E' {
		if i++; s.at(i) == '+' || s.at(i) == '-' {
			i++
		}
		i = s.digits(i)
	}
	return i
}

func (s *syntax) digits(start int) int {
	i := start
	for s.at(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
