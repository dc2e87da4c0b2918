package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

// line is one line of a plan, before a rendering gives it a shape. Its text is printable.
type line struct {
	mark  mark
	depth int
	text  string
}

type mark byte

const (
	unmarked mark = ' '
	added    mark = '+'
	removed  mark = '-'
	changed  mark = '~'
	remark   mark = '#'
)

func markOf(action Action) mark {
	switch action {
	case "":
		return unmarked
	case Add:
		return added
	case Remove, Release:
		return removed
	}
	return changed
}

func newLine(m mark, depth int, text string) line { return line{m, depth, printable(text)} }

// printable escapes what could move a terminal's cursor, break a line or reverse its text.
func printable(text string) string {
	unsafe := func(r rune) bool { return !unicode.IsGraphic(r) || r == utf8.RuneError }
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// heading says what is compared with what.
func (p *Plan) heading() []line {
	title := "Project " + p.Project
	if p.Source.Environment != "" {
		title += " in " + p.Source.Environment
	}
	switch {
	case p.RollbackTo != 0:
		title += fmt.Sprintf(", from revision %d back to revision %d", p.Base, p.RollbackTo)
	case p.Base == 0:
		title += ", first revision"
	default:
		title += fmt.Sprintf(", from revision %d", p.Base)
	}
	lines := []line{newLine(unmarked, 0, title)}
	if commit := p.Source.Commit; commit != "" {
		text := strings.TrimSpace(fmt.Sprintf("Commit %.10s %s", commit, p.Source.Subject))
		if p.Source.Dirty {
			text += " (with uncommitted changes)"
		}
		lines = append(lines, newLine(unmarked, 0, text))
	}
	return lines
}

func (p *Parameter) line() line {
	shown, origin := parameterValue(&p.Parameter), p.Origin
	switch {
	case p.Was == nil:
	case p.Action == Remove:
		shown, origin = parameterValue(p.Was), p.Was.Origin
	default:
		if p.Action == Update {
			shown = parameterValue(p.Was) + " -> " + shown
		}
		if p.Was.Origin != origin {
			origin = p.Was.Origin + " -> " + origin
		}
	}
	return newLine(markOf(p.Action), 0, fmt.Sprintf("param.%s = %s  (%s)", p.Name, shown, origin))
}

func parameterValue(p *graph.Parameter) string {
	switch {
	case len(p.Secrets) > 0:
		return `(sensitive, from ` + strings.Join(p.Secrets, ", ") + ")"
	case p.Sensitive:
		return schema.Hidden
	}
	return literal(parse(p.Value), false)
}

func (c *Change) lines() []line {
	title := string(c.Address)
	if c.MovedFrom != "" {
		title = fmt.Sprintf("%s -> %s", c.MovedFrom, c.Address)
	}
	title += " (" + cmp.Or(c.Type, "no longer defined")
	if c.Action == Release && c.Type != "" {
		title += ", removed earlier"
	}
	lines := []line{newLine(markOf(c.Action), 0, title+")")}
	for _, edit := range c.Edits {
		lines = append(lines, edit.lines()...)
	}
	for _, effect := range c.effects() {
		lines = append(lines, newLine(remark, 1, effect))
	}
	return lines
}

var plainKey = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (e *Edit) lines() []line {
	name := e.Name
	switch {
	case e.Key == nil:
	case plainKey.MatchString(*e.Key):
		name += "." + *e.Key
	default:
		name += "[" + strconv.Quote(*e.Key) + "]"
	}
	old, oldIsText := textOf(e.Old)
	next, nextIsText := textOf(e.New)
	if oldIsText && nextIsText && !e.Sensitive && (isMultiline(old) || isMultiline(next)) {
		return append([]line{newLine(markOf(e.Action), 1, name+" =")}, diffLines(old, next)...)
	}

	var shown []string
	for _, encoded := range []json.RawMessage{e.Old, e.New} {
		if encoded != nil {
			shown = append(shown, literal(parse(encoded), e.Sensitive || e.Reference))
		}
	}
	switch {
	case e.Action == Reorder:
		name = "the order of " + name
	case len(shown) == 2 && shown[0] == shown[1]:
		shown[1] = "another value"
	}
	return []line{newLine(markOf(e.Action), 1, name+" = "+strings.Join(shown, " -> "))}
}

// textOf takes an absent value as empty text.
func textOf(encoded json.RawMessage) (string, bool) {
	text, isText := parse(encoded).(string)
	return text, isText || encoded == nil
}

func isMultiline(text string) bool { return strings.Contains(strings.TrimSuffix(text, "\n"), "\n") }

// diffLines shows the changed lines of a text, and three around them.
func diffLines(old, next string) (lines []line) {
	if strings.HasSuffix(old, "\n") == strings.HasSuffix(next, "\n") || old == "" || next == "" {
		// Unless it is what changes, a missing last line break is not worth a remark.
		old, next = endLine(old), endLine(next)
	}
	inHunk := false
	for text := range strings.Lines(string(diff.Diff("old", []byte(old), "new", []byte(next)))) {
		switch text = strings.TrimSuffix(text, "\n"); {
		case strings.HasPrefix(text, "@@"):
			if inHunk {
				lines = append(lines, line{unmarked, 2, "..."})
			}
			inHunk = true
		case !inHunk || text == "":
		case text[0] == '\\':
			lines = append(lines, line{remark, 2, "no line break at the end"})
		default:
			lines = append(lines, newLine(mark(text[0]), 2, text[1:]))
		}
	}
	return lines
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// literal writes a value as HCL does. Bare text is a reference or a description, and has no quotes.
func literal(v any, bare bool) string {
	var parts []string
	switch v := v.(type) {
	case string:
		if format, named := strings.CutPrefix(v, defaultFormats); bare && named {
			return strconv.Quote(format)
		} else if bare {
			return v
		}
		return strconv.QuoteToGraphic(v)
	case []any:
		for _, item := range v {
			parts = append(parts, literal(item, bare))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *value.Object:
		for i, key := range v.Keys {
			parts = append(parts, " "+literal(key, plainKey.MatchString(key))+" = "+literal(v.Values[i], bare))
		}
		return "{" + strings.Join(parts, ",") + " }"
	}
	return string(encode(v))
}

// lines returns the message's own lines. The first has the address.
func (n Notice) lines() (lines []string) {
	for text := range strings.SplitSeq(n.Message, "\n") {
		lines = append(lines, printable(text))
	}
	if n.Address != "" {
		lines[0] = printable(string(n.Address)) + ": " + lines[0]
	}
	return lines
}

// verdict is the sentence that sums a plan up.
func (p *Plan) verdict() string {
	switch {
	case len(p.Errors) == 0 && p.Empty():
		return "No changes."
	case len(p.Errors) == 0:
		return "Plan: " + p.Summary() + "."
	}
	refusal := "The plan cannot be applied: it has " + english.Plural(len(p.Errors), "error", "") + "."
	if p.Empty() {
		return refusal
	}
	return "Plan: " + p.Summary() + ". " + refusal
}
