package expression

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// maxQuoted is how many characters of a value or an expression a message repeats.
const maxQuoted = 80

var lineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// failure is why an evaluation stopped.
type failure struct {
	in    ast.Node // as written; nil where the cause says it all
	cause error
}

func (f *failure) Error() string {
	message := f.cause.Error()
	if f.in != nil {
		message = label(f.in) + ": " + message
	}
	return lineBreaks.Replace(message)
}

func (f *failure) Unwrap() error { return f.cause }

// must returns v, or stops the evaluation.
func must[T any](in ast.Node, v T, err error) T {
	if err != nil {
		panic(&failure{in, err})
	}
	return v
}

// label spells a part of an expression for a message.
func label(written ast.Node) string { return shorten(written.String()) }

func shorten(text string) string {
	if short := fmt.Sprintf("%.*s", maxQuoted, text); len(short) < len(text) {
		return short + "..."
	}
	return text
}

func missing(written ast.Node) error {
	if _, ok := written.(*ast.NilNode); ok {
		return fmt.Errorf("%s cannot be used here", label(written))
	}
	return fmt.Errorf("%s is missing or nil; ?? gives it a default", label(written))
}

func wrongValue(written ast.Node, v any, want types) error {
	if v == nil {
		return missing(written)
	}
	return fmt.Errorf("%s is %s, not %s", label(written), describe(v), want)
}
