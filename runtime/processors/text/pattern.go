// Package text holds the processors that search text with regular expressions.
package text

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/processors/internal/content"
)

const unmatched = "unmatched"

const patternDoc = "Patterns are [Go's](https://pkg.go.dev/regexp/syntax). `(?i)` ignores case, `(?s)` lets `.` match a line break, " +
	"and `(?m)` lets `^` and `$` match at each line. " + content.TextDoc

const crlfDoc = " If every line ends in CRLF, or in CR, a pattern that does not name `\\r` sees LF there, and what it gives has the text's endings again."

// pattern is a regular expression, with a shortcut for one that is plain text.
type pattern struct {
	*regexp.Regexp
	literal []byte
	namesCR bool
}

func compile(source string) (pattern, error) {
	compiled, err := expression.CompileRegex(source)
	if err != nil {
		if isJava, _ := regexp.MatchString(`\(\?(<?[=!]|>)|\\[1-9]|[*+?]\+`, source); isJava {
			err = fmt.Errorf("%w; Go has no lookaround, backreferences or possessive repeats", err)
		}
		return pattern{}, err
	}
	p := pattern{Regexp: compiled}
	p.namesCR, _ = regexp.MatchString(`\r|\\(r|x0[dD]|x\{0*[dD]\}|015)`, source)
	if prefix, _ := compiled.LiteralPrefix(); prefix != "" && regexp.QuoteMeta(prefix) == source {
		p.literal = []byte(prefix)
	}
	return p, nil
}

func (p pattern) matches(text []byte) bool {
	if p.literal != nil {
		return bytes.Contains(text, p.literal)
	}
	return p.Match(text)
}

// firstGroup returns what stands for a match: its first group if the pattern has any. It
// is nil if that took no part.
func firstGroup(groups [][]byte) []byte { return groups[min(1, len(groups)-1)] }

var lf, cr, crlf = []byte("\n"), []byte("\r"), []byte("\r\n")

// subject is a whole text as patterns see it. Go's $ and . know nothing of CRLF, so a
// pattern that works on one system's files would take in a CR, or miss, on another's.
type subject struct {
	text []byte
	// withLF is text with LF for ending, if all its lines end in CRLF or all in CR.
	withLF, ending []byte
}

func newSubject(text []byte) subject {
	s := subject{text: text}
	if first := bytes.IndexByte(text, '\n'); first > 0 && text[first-1] == '\r' && bytes.Count(text, lf) == bytes.Count(text, crlf) {
		s.ending = crlf
	} else if first < 0 && bytes.Contains(text, cr) {
		s.ending = cr
	}
	if s.ending != nil {
		s.withLF = bytes.ReplaceAll(text, s.ending, lf)
	}
	return s
}

func (s subject) seenBy(p pattern) []byte {
	if s.withLF == nil || p.namesCR {
		return s.text
	}
	return s.withLF
}

// restore gives what was made of seenBy's text the line endings of the original.
func (s subject) restore(p pattern, result []byte) []byte {
	if s.withLF == nil || p.namesCR {
		return result
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(result, crlf, lf), lf, s.ending)
}

// Routing is the properties of the processors that route by patterns.
type Routing struct {
	Routes schema.Map[string] `weir:"routes,required" doc:"The pattern of each route, by its name."`
	Match  string             `weir:"match" default:"anywhere" enum:"anywhere,whole" doc:"Whether a pattern may match anywhere, or must match from the start to the end."`

	patterns schema.Map[pattern]
}

// Relationships implements schema.Router.
func (r *Routing) Relationships() []schema.Relationship {
	all := make([]schema.Relationship, len(r.Routes))
	for i, route := range r.Routes {
		all[i].Name = route.Key
	}
	return all
}

// Validate implements schema.Validator.
func (r *Routing) Validate(schema.Surroundings) []schema.Problem {
	var problems content.Problems
	r.patterns = content.CompileEach(&problems, "routes", r.Routes, func(source string) (pattern, error) {
		p, err := compile(source)
		if err == nil && r.Match == "whole" {
			return compile(`\A(?:` + source + `)\z`)
		}
		return p, err
	})
	return problems
}
