// Package password finds the passwords and keys inside a URL, a DSN or PEM text. Plans refuse
// them as literals, and nodes redact them where a driver quotes one without the rest.
package password

import (
	"regexp"
	"slices"
	"strings"
)

const (
	name = `(?i:[\w.-]*(?:password|passwd|pwd|secret|token|signature|(?:api|access|account|shared|private|secret)[_-]?key)|key|sig|pass)`
	// quoted is in the manner of libpq, ADO.NET and ODBC.
	quoted = `'((?:[^'\\]|\\.)*)'|"((?:[^"]|"")*)"|\{((?:[^}]|\}\})*)\}`
)

// The groups of each expression are passwords.
var (
	anywhere = []*regexp.Regexp{
		regexp.MustCompile(`://[^/?#:\s\[]*:([^/?#\s]+)@`),
		// In a URL that forgot to escape it. A digit would start a port.
		regexp.MustCompile(`://[^/?#:@\s\[]*:([^\d/@\s\x00][^@\s]*)@`),
		// In MySQL's user:password@tcp(host)/database.
		regexp.MustCompile(`^[^/?#:\s]+:([^/\s]\S*)@(?:\w+\(|/)`),
		regexp.MustCompile(`[?&]` + name + `=([^&#\s]+)`),
		regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----\s*((?s:.*?))\s*(?:-----END|$)`),
	}
	betweenSemicolons = regexp.MustCompile(`(?:^|;)\s*(?:\w+ )*` + name + `\s*=\s*(?:` + quoted + `|([^;]*[^;\s]))`)
	betweenSpaces     = regexp.MustCompile(`(?:^|\s)` + name + `\s*=\s*(?:` + quoted + `|(\S+))`)
)

// In returns each password as it is written there, with its escapes but without quotes.
func In(text string) (passwords []string) {
	find := func(syntax *regexp.Regexp) {
		for _, groups := range syntax.FindAllStringSubmatch(text, -1) {
			passwords = append(passwords, slices.DeleteFunc(groups[1:], func(group string) bool { return group == "" })...)
		}
	}
	for _, syntax := range anywhere {
		find(syntax)
	}
	// A semicolon may also be part of a password, so what follows one has to look like a setting.
	if hasSemicolons.MatchString(text) {
		find(betweenSemicolons)
	} else {
		find(betweenSpaces)
	}
	slices.Sort(passwords)
	return slices.Compact(passwords)
}

var hasSemicolons = regexp.MustCompile(`;\s*(?:\w+(?: [A-Z]\w*)*\s*=|(?i:user id)\s*=|$)`)

// Gap can stand in a text for a part that is not known. A password is never guessed to start with it.
const Gap = "\x00"

// Written reports whether a text holds a password that is more than gaps.
func Written(text string) bool {
	return slices.ContainsFunc(In(text), func(password string) bool { return strings.Trim(password, Gap) != "" })
}
