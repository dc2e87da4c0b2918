package expression

import (
	"errors"
	"iter"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

var (
	numberError = regexp.MustCompile(`^invalid \w+ literal: .*parsing "(.*)": (.*)$`)
	tokenError  = regexp.MustCompile(`^unexpected token \w+\((".*")\)$`)

	// tokenHints answers the habits of other languages.
	tokenHints = map[string]string{
		`"="`:        "compare with ==",
		`"&"`:        "write && for and",
		`"{"`:        "an expression needs no {{ }}; only a template does",
		`"#"`:        "# is the current item, and exists only inside filter, map and the like",
		`"contains"`: "it is an operator: text contains 'part'",
		`"matches"`:  "it is an operator: text matches 'pattern'",
	}
)

// parse returns nil after a problem.
func (c *compilation) parse() ast.Node {
	switch {
	case len(c.source) > maxSourceBytes:
		c.tooLarge()
		return nil
	case strings.TrimSpace(c.source) == "":
		c.errorf(file.Location{To: len(c.source)}, "Empty expression", "Write an expression here; empty text is ''.")
		return nil
	}
	tree, err := parser.ParseWithConfig(respellLoops(c.source), &conf.Config{MaxNodes: maxNodes})
	if err != nil {
		c.syntaxError(err)
		return nil
	}
	if !withinNodeLimit(tree.Node) {
		c.tooLarge()
		return nil
	}
	return tree.Node
}

// withinNodeLimit counts a node each time that it is used. The parser counts it once,
// though in a < b < c it shares b, and nesting that doubles the work at each level.
func withinNodeLimit(root ast.Node) (within bool) {
	var count nodeCount
	defer func() {
		if count > maxNodes {
			_ = recover() // ast.Walk has no other way to stop
		}
	}()
	ast.Walk(&root, &count)
	return true
}

type nodeCount int

func (n *nodeCount) Visit(*ast.Node) {
	if *n++; *n > maxNodes {
		panic("too many nodes")
	}
}

func (c *compilation) tooLarge() {
	c.errorf(file.Location{To: len(c.source)}, "Expression too large",
		"An expression has at most %d KiB of text and %d names, values and operators. Put long lists in a local.",
		maxSourceBytes>>10, maxNodes)
}

func (c *compilation) syntaxError(err error) {
	located, ok := errors.AsType[*file.Error](err)
	if !ok {
		located = &file.Error{Message: err.Error()}
	}
	message, hint := located.Message, ""
	if match := numberError.FindStringSubmatch(message); match != nil {
		if strings.Contains(match[2], "range") {
			hint = "write decimal('" + shorten(match[1]) + "') for a number beyond 64 bits"
		}
		c.errorf(c.numberBefore(located.From), "Invalid number", "%s: %s.%s", shorten(match[1]), match[2], sentence(hint))
		return
	}
	switch match := tokenError.FindStringSubmatch(message); {
	case strings.Contains(message, "exceeds maximum"):
		c.tooLarge()
		return
	case strings.HasPrefix(strings.TrimSpace(c.source), "{{"):
		message, hint = "unexpected {{", tokenHints[`"{"`]
	case match != nil:
		message, hint = "unexpected "+shorten(match[1]), tokenHints[match[1]]
	case message == "unexpected token EOF":
		message = "the expression ends too early"
	case message == "literal not terminated":
		message = "a quote is not closed"
	case message == "invalid char escape":
		message, hint = "unknown escape", "double the backslash, or put the text between backticks, as in `\\d+`"
	}
	c.errorf(located.Location, "Invalid expression", "%s",
		strings.TrimSpace(sentence(strings.TrimSuffix(message, "."))+sentence(hint)))
}

// numberBefore finds a bad number, which the parser reports at the token after it.
func (c *compilation) numberBefore(position int) (at file.Location) {
	for token := range tokens(c.source) {
		if token.Kind == lexer.Number && token.From <= position {
			at = token.Location
		}
	}
	return at
}

// tokens yields the tokens of source up to its end or its first lexical error.
func tokens(source string) iter.Seq[lexer.Token] {
	return func(yield func(lexer.Token) bool) {
		l := lexer.New()
		l.Reset(file.NewSource(source))
		for {
			if token, err := l.Next(); err != nil || !yield(token) {
				return
			}
		}
	}
}

// respellLoops turns sort_by( into sortBy (, since expr's parser takes a predicate only
// after its own names. Spaces keep every position as it was.
func respellLoops(source string) string {
	if !strings.Contains(source, "_by") && !strings.Contains(source, "find_") {
		return source
	}
	characters := []rune(source)
	var previous lexer.Token
	for token := range tokens(source) {
		if f := library()[previous.Value]; f != nil && f.loop != nil && previous.Kind == lexer.Identifier && token.Is(lexer.Bracket, "(") {
			copy(characters[previous.From:previous.To], []rune(f.loop.parsedAs+strings.Repeat(" ", len(f.name))))
		}
		previous = token
	}
	return string(characters)
}
