package cli

import (
	"regexp"
	"slices"
	"strings"
)

// hints are the flags that lead a suggested command to the project at hand.
type hints []string

var plainWord = regexp.MustCompile(`^[\w./:=@%+,-]+$`)

// command returns a line that can be pasted into a shell.
func (h hints) command(name string, args ...string) string {
	line := "weir " + name
	for _, word := range slices.Concat(args, h) {
		line += " " + shellWord(word)
	}
	return line
}

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
