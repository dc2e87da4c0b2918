package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// lazyPattern spares the program's start.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// tokens knows enough of SQLite's syntax to tell words from texts and comments.
var tokens = lazyPattern(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" +
	`|\[[^\]]*\]|\.?\d[\w.]*|[:@$?]?[\w$\x{80}-\x{10FFFF}]+|->>?|[<>=!]+|\S`)

// statement is a user's query, and what can be told of it without SQLite.
type statement struct {
	text string
	// withRow also selects the row that each result came from. It is empty where that would change the result.
	withRow    string
	compound   bool
	parameters []string
	// numeric lists the names that are compared with a number, and quoted those that stand in quotes.
	numeric, quoted []string
}

// words is a statement's tokens, folded.
type words []string

func (w words) at(i int) string {
	if i < 0 || i >= len(w) {
		return " "
	}
	return w[i]
}

func parse(text string) (*statement, error) {
	var w words
	var places [][]int
	for _, at := range tokens().FindAllStringIndex(text, -1) {
		if word := text[at[0]:at[1]]; !strings.HasPrefix(word, "--") && !strings.HasPrefix(word, "/*") {
			w, places = append(w, fold(word)), append(places, at)
		}
	}
	for w.at(len(w)-1) == ";" {
		w = w[:len(w)-1]
	}
	if !slices.Contains([]string{"select", "with", "values"}, w.at(0)) || slices.Contains(w, ";") || strings.ContainsRune(text, 0) {
		return nil, errors.New("a query is one SELECT statement")
	}
	s := &statement{text: text[:places[len(w)-1][1]], numeric: w.comparedWithNumbers()}
	depth, from, merges, table := 0, 0, false, ""
	for i, word := range w {
		switch {
		case word == "(":
			depth++
		case word == ")":
			depth--
		case word == "union" || word == "intersect" || word == "except":
			s.compound = true
		case word == "distinct" && w[i-1] == "select":
			merges = merges || depth == 0
		case word == "from" && depth == 0 && from == 0 && w[i-1] != "distinct":
			from = places[i][0]
		case unquote(word) == tableName && depth == 0 && slices.Contains([]string{"from", "join", ","}, w[i-1]) && w.at(i+1) != ".":
			merges, table = merges || table != "", w.nameOfTable(i) // a second one would leave the row in doubt
		case strings.ContainsAny(word[:1], ":@$?"):
			s.parameters = append(s.parameters, text[places[i][0]:places[i][1]])
		case word[0] == '"':
			s.quoted = append(s.quoted, unquote(word))
		}
	}
	if from > 0 && table != "" && !merges && !s.compound {
		s.withRow = fmt.Sprintf("%s, %s._rowid_ %s", s.text[:from], table, s.text[from:])
	}
	return s, nil
}

var afterTable = []string{" ", ",", "where", "group", "having", "window", "order", "limit", "on", "using", "join", "left", "right", "full", "inner", "cross", "natural"}

// nameOfTable returns the alias of the table at i, or else its own name.
func (w words) nameOfTable(i int) string {
	switch next := w.at(i + 1); {
	case next == "as":
		return w.at(i + 2)
	case slices.Contains(afterTable, next):
		return w[i]
	default:
		return next
	}
}

// comparedWithNumbers finds name > 1, 1 < name, name BETWEEN 1 and name IN (1. To SQLite
// any text is above any number, so that '9' > 70. A name that is also an alias is left out.
func (w words) comparedWithNumbers() (names []string) {
	isNumber := func(word string) bool { return strings.IndexAny(strings.TrimPrefix(word, "."), "0123456789") == 0 }
	compares := func(word string) bool { return strings.Trim(word, "<>=!") == "" && word != "<<" && word != ">>" }
	computes := func(word string) bool { return strings.ContainsAny(word[:1], "+-*/%|&") }
	for i, word := range w {
		before, next := i-1, i+1
		if w.at(before) == "." {
			before -= 2
		}
		if w.at(next) == "not" {
			next++
		}
		tested := compares(w.at(next)) || w.at(next) == "between" || w.at(next) == "in"
		for next++; w.at(next) == "(" || w.at(next) == "-"; {
			next++
		}
		if tested && isNumber(w.at(next)) && !computes(w.at(before)) && w.at(next+1) != "|" ||
			compares(w.at(before)) && isNumber(w.at(before-1)) && !computes(w.at(i+1)) && w.at(i+1) != "(" && w.at(i+1) != "." {
			names = append(names, unquote(word))
		}
	}
	for i, word := range w {
		if w.at(i-1) == "as" {
			names = slices.DeleteFunc(names, func(name string) bool { return name == unquote(word) })
		}
	}
	return names
}

// fold makes names equal that SQLite takes for the same.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func unquote(word string) string {
	if len(word) > 1 && strings.ContainsAny(word[:1], "\"`[") {
		return strings.ReplaceAll(word[1:len(word)-1], word[:1]+word[:1], word[:1])
	}
	return word
}
