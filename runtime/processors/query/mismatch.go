package query

import (
	"bytes"
	"cmp"
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/lang/value"
)

// To SQLite any text is above any number, so that '9' > 70, and a sum takes '1,234' for 1.
// This file finds the plain cases of both, which would otherwise give a wrong result.

// comparison has two operands, each a folded name, a :parameter or a literal.
type comparison [2]string

// comparisons finds a > b, a BETWEEN b and a IN (b, where neither side is part of a larger expression.
func (w words) comparisons() (found []comparison) {
	compares := func(word string) bool { return strings.Trim(word, "<>=!") == "" && word != "<<" && word != ">>" }
	computes := func(word string) bool { return strings.ContainsAny(word[:1], "+-*/%|&") }
	for i, word := range w {
		if !compares(word) && word != "between" && word != "in" {
			continue
		}
		left, right := i-1, i+1
		if w.at(left) == "not" {
			left--
		}
		before := left - 1
		if w.at(before) == "." {
			before -= 2
		}
		for w.at(right) == "(" || w.at(right) == "-" {
			right++
		}
		if w.at(right+1) == "." {
			right += 2
		}
		after := w.at(right + 1)
		if !computes(w.at(before)) && after != "(" && (!computes(after) || isNumber(w.at(right)) && after != "|") {
			found = append(found, comparison{w.at(left), w.at(right)})
		}
	}
	return slices.DeleteFunc(found, func(c comparison) bool { return w.isAlias(c[0]) || w.isAlias(c[1]) })
}

// argumentsOf finds the names that stand alone in a call of one of the functions.
func (w words) argumentsOf(functions ...string) (names []string) {
	for i, word := range w {
		name := i + 2
		if w.at(name+1) == "." {
			name += 2
		}
		if slices.Contains(functions, word) && w.at(i+1) == "(" && w.at(name+1) == ")" {
			names = append(names, unquote(w.at(name)))
		}
	}
	return names
}

func (w words) isAlias(name string) bool {
	for i, word := range w {
		if w.at(i-1) == "as" && unquote(word) == unquote(name) {
			return true
		}
	}
	return false
}

func isNumber(word string) bool {
	return strings.IndexAny(strings.TrimPrefix(word, "."), "0123456789") == 0
}

// operand is what is known of one side of a comparison. It may be neither text nor number.
type operand struct {
	name           string
	isText, isNum  bool
	isField, isArg bool
}

func (t *table) operandOf(word string, arguments []driver.NamedValue) operand {
	for _, argument := range arguments {
		if fold(":"+argument.Name) == word {
			kind := value.TypeOf(computed(argument.Value))
			return operand{name: ":" + argument.Name, isText: kind == value.TypeString, isNum: kind.IsNumber(), isArg: true}
		}
	}
	c := t.byName[unquote(word)]
	if c == nil || isNumber(word) {
		return operand{name: word, isText: word[0] == '\'', isNum: isNumber(word)}
	}
	const numbers = 1<<value.TypeInt | 1<<value.TypeFloat | 1<<value.TypeDecimal | 1<<value.TypeBool
	types := c.types
	if types == 0 {
		types = 1 << c.Type
	}
	return operand{name: c.Name, isText: types == 1<<value.TypeString, isNum: types&^numbers == 0, isField: true}
}

func (t *table) checkOperands(s *statement, arguments []driver.NamedValue) error {
	for _, c := range s.comparisons {
		text, number := t.operandOf(c[0], arguments), t.operandOf(c[1], arguments)
		if !text.isText {
			text, number = number, text
		}
		switch {
		case !text.isText || !number.isNum:
		case text.isField:
			return fmt.Errorf("%s is text, and is compared with a number; declare its type in the reader's fields, or write CAST(%s AS REAL)", text.name, quote(text.name))
		case text.isArg && number.isField:
			return fmt.Errorf("%s is text, and is compared with %s, which is a number in SQL; put number() around its expression", text.name, number.name)
		case number.isField:
			return fmt.Errorf("%s is text, and is compared with %s, which is a number in SQL; leave out the quotes", text.name, number.name)
		}
	}
	for _, name := range s.summed {
		if c := t.byName[name]; c != nil && c.spelled.word != "" {
			return fmt.Errorf("%s is added up, and holds the text %s; declare its type in the reader's fields", c.Name, c.spelled.word)
		}
	}
	for _, name := range s.ranked {
		if c := t.byName[name]; c != nil && c.spelled.misorders() {
			return fmt.Errorf("%s holds numbers as text, in which '9' is above '10'; declare its type in the reader's fields, or write CAST(%s AS REAL)", c.Name, quote(c.Name))
		}
	}
	return nil
}

// spelling is what a column's texts show.
type spelling struct {
	// word quotes one that is no plain number, and hasLetters says that such a one was not empty.
	word       string
	hasLetters bool
	// width is that of the first number's whole part. Uneven says that another's differs, or that one has a sign.
	width  int
	uneven bool
}

func (s *spelling) note(text []byte) {
	switch {
	case s.hasLetters:
	case isPlainNumber(text):
		whole, _, _ := bytes.Cut(text, []byte("."))
		s.width = cmp.Or(s.width, len(whole))
		s.uneven = s.uneven || len(whole) != s.width || text[0] == '-'
	default:
		s.word, s.hasLetters = value.Excerpt(string(text)), len(text) > 0
	}
}

// misorders reports whether the texts are numbers that may sort otherwise than their values.
func (s *spelling) misorders() bool { return s.uneven && !s.hasLetters }

// isPlainNumber reports whether SQLite reads all of a text as a number.
func isPlainNumber(text []byte) bool {
	_, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	return err == nil && !bytes.ContainsAny(text, "nNxX_") // NaN, Inf and Go's own spellings
}
