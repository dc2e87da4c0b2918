package query

import (
	"bytes"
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

// summed finds the names in sum(name), avg(name) and total(name).
func (w words) summed() (names []string) {
	for i, word := range w {
		name := i + 2
		if w.at(name+1) == "." {
			name += 2
		}
		if (word == "sum" || word == "avg" || word == "total") && w.at(i+1) == "(" && w.at(name+1) == ")" {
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
		if c := t.byName[name]; c != nil && c.word != "" {
			return fmt.Errorf("%s is added up, and holds the text %s; declare its type in the reader's fields", c.Name, c.word)
		}
	}
	return nil
}

// isPlainNumber reports whether SQLite reads all of a text as a number.
func isPlainNumber(text []byte) bool {
	_, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	return err == nil && !bytes.ContainsAny(text, "nNxX_") // NaN, Inf and Go's own spellings
}
