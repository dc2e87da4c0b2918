package config

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Format lays a file out in the canonical style, and keeps CRLF line endings. A file that
// is in that style already, or that does not parse, comes back as it is.
func Format(name string, saved []byte) ([]byte, []Report) {
	text := sourceText(saved)
	if _, diags := parse(name, text); diags.HasErrors() {
		return saved, Files{name: text}.Reports(diags)
	}
	formatted := hclwrite.Format(text)
	if bytes.Equal(formatted, text) {
		return saved, nil
	}
	if bytes.Contains(withoutBOM(saved), []byte("\r\n")) {
		formatted = bytes.ReplaceAll(formatted, []byte("\n"), []byte("\r\n"))
	}
	return formatted, nil
}
