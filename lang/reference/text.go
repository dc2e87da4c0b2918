package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
)

const textWidth = 100

// Text describes the component for a terminal.
func (c Component) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s %q\n\n", c.Kind, c.Type)
	out.WriteString(wrapped(strings.TrimSpace(c.Summary+"\n\n"+c.facts()+"\n\n"+c.Doc), "  "))
	for _, t := range c.tables() {
		fmt.Fprintf(&out, "\n%s:\n", t.title)
		for _, row := range t.rows {
			last := len(row) - 1
			heading := row[0]
			if notes := slices.DeleteFunc(slices.Clone(row[1:last]), func(note string) bool { return note == "" }); len(notes) > 0 {
				heading += " (" + strings.Replace(strings.Join(notes, ", "), ", `", ", default `", 1) + ")"
			}
			fmt.Fprintf(&out, "  %s\n%s", strings.ReplaceAll(heading, "`", ""), wrapped(row[last], "      "))
		}
	}
	fmt.Fprintf(&out, "\nExample:\n%s", indented(strings.TrimSpace(c.Example), "  "))
	if c.ExampleTest != "" {
		fmt.Fprintf(&out, "\nWhat it does, as a test:\n%s", indented(strings.TrimSpace(c.ExampleTest), "  "))
	}
	return out.String()
}

func wrapped(text, indent string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if isTableRow := strings.HasPrefix(line, "|"); !isTableRow {
			lines[i] = wordwrap.WrapString(line, uint(textWidth-len(indent)))
		}
	}
	return indented(strings.Join(lines, "\n"), indent)
}

func indented(text, indent string) string {
	var out strings.Builder
	for line := range strings.Lines(text + "\n") {
		if line != "\n" {
			out.WriteString(indent)
		}
		out.WriteString(line)
	}
	return out.String()
}
