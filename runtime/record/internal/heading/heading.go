// Package heading names the columns of a table by its header, for CSV and for spreadsheets.
package heading

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/weir/weir/lang/suggest"
	"github.com/weir/weir/lang/value"
)

// MaxTitleRows is how far down a header is looked for.
const MaxTitleRows = 100

// ErrTitled refuses a header that is likely none.
var ErrTitled = errors.New("this looks like a title, as the rows below it have more columns; " +
	"name a column of the header in fields, and whatever stands above that header is passed over")

// ErrMissing is in the chain of what Missing returns.
var ErrMissing = errors.New("has no column")

// Same ignores letter case, surrounding space and how accents are composed.
func Same(cell []byte, name string) bool {
	return bytes.EqualFold(norm.NFC.Bytes(bytes.TrimSpace(cell)), []byte(strings.TrimSpace(name)))
}

// Names gives each cell of a header a name of its own: a wanted one where that
// matches, column_3 for an empty cell and price_2 for a repeat.
func Names(cells [][]byte, wanted []string) (names, missing []string) {
	names = make([]string, len(cells))
	taken := make(map[string]bool, len(cells))
	claim := func(name string, match func(cell []byte, name string) bool) {
		for i := 0; i < len(cells) && !taken[name]; i++ {
			if names[i] == "" && match(cells[i], name) {
				names[i], taken[name] = name, true
			}
		}
	}
	for _, name := range wanted {
		claim(name, func(cell []byte, name string) bool { return string(bytes.TrimSpace(cell)) == name })
	}
	for _, name := range wanted {
		if claim(name, Same); !taken[name] {
			missing = append(missing, name)
		}
	}
	for i, cell := range cells {
		if name := string(bytes.TrimSpace(cell)); names[i] == "" && name != "" && !taken[name] {
			names[i], taken[name] = name, true
		}
	}
	repeats := map[string]int{}
	for i, cell := range cells {
		if names[i] != "" {
			continue
		}
		base := string(bytes.TrimSpace(cell))
		if base == "" {
			base = "column_" + strconv.Itoa(i+1)
		}
		for names[i] = base; taken[names[i]]; {
			repeats[base]++
			names[i] = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		taken[names[i]] = true
	}
	return names, missing
}

// Missing is the error for a header that lacks some of the required names.
func Missing(missing, required, names []string, header []byte) error {
	spare := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return slices.Contains(required, n) })
	var lacks []string
	for _, name := range missing {
		lack := strconv.Quote(name)
		if near := suggest.Closest(name, spare); near != "" {
			lack += fmt.Sprintf(" (did you mean %q?)", near)
		}
		lacks = append(lacks, lack)
	}
	err := fmt.Errorf("the header %s %w %s", value.Excerpt(string(header)), ErrMissing, strings.Join(lacks, " or "))
	if len(missing) == len(required) {
		return fmt.Errorf("%w; if the file has no header, set header to false and list its columns", err)
	}
	return err
}

// Count returns how many of the names the cells hold.
func Count(cells [][]byte, names []string) (n int) {
	for _, name := range names {
		if slices.ContainsFunc(cells, func(cell []byte) bool { return Same(cell, name) }) {
			n++
		}
	}
	return n
}
