package cli

import (
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// newPlainTable has no borders, and every column on the left.
func newPlainTable(header table.Row) table.Writer {
	t := table.NewWriter()
	t.Style().Options = table.OptionsNoBordersAndSeparators
	t.Style().Box.PaddingLeft, t.Style().Box.PaddingRight = "", "  "
	t.SuppressTrailingSpaces()
	if header != nil {
		t.AppendHeader(header)
	}
	return t
}

// newTable takes a header of two columns of text, then numbers, then one of text.
func newTable(header table.Row, columns ...table.ColumnConfig) table.Writer {
	t := newPlainTable(header)
	for number := 3; number < len(header); number++ {
		columns = append(columns, onTheRight(number))
	}
	t.SetColumnConfigs(columns)
	return t
}

func onTheRight(column int) table.ColumnConfig {
	return table.ColumnConfig{Number: column, Align: text.AlignRight, AlignHeader: text.AlignRight}
}

// cell makes a user's text fit a column. One long value would otherwise pad every row.
func cell(value string) string {
	const width = 160
	return text.Snip(printable(value), width, "...")
}

func counted(n int64, thing string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), thing, "")
}

func inLocalTime(t time.Time) string { return t.Local().Format(time.DateTime + " MST") }
