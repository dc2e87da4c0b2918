package expression

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
)

// maxProblems keeps a long, wholly wrong expression from burying the first errors.
const maxProblems = 20

// Problem is an error or a warning about a span of an expression's source.
type Problem struct {
	Start, End      int // byte offsets
	Warning         bool
	Summary, Detail string
	// Unknown marks an error that only says that a constant of Scope.Unknown is read.
	Unknown bool
}

func hasError(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning })
}

func (c *compilation) errorf(at file.Location, summary, format string, args ...any) term {
	c.report(at, Problem{Summary: summary, Detail: fmt.Sprintf(format, args...)})
	return unknownTerm()
}

func (c *compilation) unknownConstant(at file.Location, path string) term {
	c.report(at, Problem{Unknown: true, Summary: "Unknown value", Detail: path + " has no value yet."})
	return unknownTerm()
}

func (c *compilation) report(at file.Location, p Problem) {
	p.Start, p.End = c.offset(at.From), c.offset(at.To)
	dropped := c.full() || p.Warning && len(c.problems) >= maxProblems
	if !dropped && !slices.Contains(c.problems, p) {
		c.problems = append(c.problems, p)
	}
}

// full reports whether a further error would be dropped, and so need not be worded.
func (c *compilation) full() bool { return len(c.problems) >= maxProblems && hasError(c.problems) }

// offset turns one of expr's positions, which count characters, into bytes.
func (c *compilation) offset(position int) int {
	if c.offsets == nil {
		c.offsets = make([]int, 0, len(c.source))
		for i := range c.source {
			c.offsets = append(c.offsets, i)
		}
	}
	if position >= len(c.offsets) {
		return len(c.source)
	}
	return c.offsets[max(position, 0)]
}

func (c *compilation) textAt(at file.Location) string {
	return c.source[c.offset(at.From):c.offset(at.To)]
}

// spanOf covers a node's tokens, but for brackets at its ends, of which the tree knows nothing.
func spanOf(written ast.Node) file.Location {
	var s span
	ast.Walk(&written, &s)
	return s.Location
}

type span struct{ file.Location }

func (s *span) Visit(node *ast.Node) {
	at := (*node).Location()
	if _, misplaced := (*node).(*ast.ConditionalNode); misplaced || at.To == 0 {
		return // its location is the token after it
	}
	if s.To == 0 {
		s.Location = at
	}
	s.From, s.To = min(s.From, at.From), max(s.To, at.To)
}
