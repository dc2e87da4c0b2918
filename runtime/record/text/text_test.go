package text_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/formattest"
	"github.com/weir/weir/runtime/record/text"
)

func TestEachLineIsARecord(t *testing.T) {
	f := formattest.New(t, text.Definition(), nil)
	formattest.RequireRecords(t, f, "\ufeff01234\r\n\r b \nlast", `{"line":"01234"}`, `{"line":""}`, `{"line":" b "}`, `{"line":"last"}`)
	formattest.RequireRecords(t, formattest.New(t, text.Definition(), formattest.With{"encoding": "windows-1252"}), "\x80\n", `{"line":"€"}`)

	result := formattest.Read(f, "a\n\xe9\nb\n")
	require.Len(t, result.Records, 2)
	require.ErrorContains(t, result.Unreadable[0].Err, "set encoding")
	require.ErrorContains(t, formattest.Read(f, "a\x00\n\x00").Err, "UTF-16 without a byte order mark")
	require.ErrorContains(t, formattest.Read(f, "a\n"+strings.Repeat("x", 17<<20)).Err, "line 2: the record is longer than the limit")
}

func TestAppendingEndsTheLastLineFirst(t *testing.T) {
	f := formattest.New(t, text.Definition(), formattest.With{"field": "n", "line_ending": "crlf"})
	got, err := formattest.Write(f, strings.NewReader("old"), formattest.Batch(t, `{"other":1}`, `{"n":12.340}`, `{"n":"b"}`))
	require.ErrorContains(t, err, `no value in "n"`)
	require.Equal(t, "\r\n12.340\r\nb\r\n", got)
}
