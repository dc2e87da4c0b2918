package flowtest

import (
	"bytes"
	"encoding/xml"
	"flag"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/config"
)

// check runs a property with a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, property)
}

// fitsSomehow tries every way of pairing the rest of the wanted items.
func fitsSomehow(fits [][]bool, want int, taken []bool) bool {
	if want == len(fits) {
		return !slices.Contains(taken, false)
	}
	for got := range taken {
		if fits[want][got] && !taken[got] {
			with := slices.Clone(taken)
			if with[got] = true; fitsSomehow(fits, want+1, with) {
				return true
			}
		}
	}
	return false
}

func TestListsAgreeWithBruteForce(t *testing.T) {
	check(t, func(t *rapid.T) {
		for range 30 {
			wanted := rapid.IntRange(0, 5).Draw(t, "wanted")
			found := max(0, wanted+rapid.SampledFrom([]int{0, 0, 0, 0, 1, -1}).Draw(t, "more"))
			fits := rapid.SliceOfN(rapid.SliceOfN(rapid.Bool(), found, found), wanted, wanted).Draw(t, "fits")
			name := func(int) string { return "item" }
			c := comparison{wanted: wanted, found: found, showWanted: name, showFound: name, differ: func(want, got int) []string {
				if fits[want][got] {
					return nil
				}
				return []string{"differs"}
			}}
			require.Equal(t, fitsSomehow(fits, 0, make([]bool, found)), c.run() == nil)

			inOrder := wanted == found
			for i := 0; inOrder && i < wanted; i++ {
				inOrder = fits[i][i]
			}
			c.ordered = true
			require.Equal(t, inOrder, c.run() == nil)
		}
	})
}

func TestJoinsInAnyOrder(t *testing.T) {
	check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.StringMatching(`[ab]{0,3}`), 0, 7).Draw(t, "pieces")
		whole := strings.Join(rapid.Permutation(pieces).Draw(t, "order"), "")
		require.True(t, isJoinOf(whole, pieces))
		if strings.Contains(whole, "a") {
			require.False(t, isJoinOf(strings.Replace(whole, "a", "b", 1), pieces))
		}
	})
}

var anyBytes = rapid.Map(rapid.SliceOf(rapid.OneOf(
	rapid.SampledFrom([]string{"\n", "\r\n", " ", "]]>", "<", "&", "\x00", "\x1b[2J", "\uffff", "\xed\xa0\x80", strings.Repeat("é", 200)}),
	rapid.Map(rapid.Byte(), func(b byte) string { return string([]byte{b}) }),
)), func(parts []string) string { return strings.Join(parts, "") })

func TestADiffIsEmptyOnlyForEqualTexts(t *testing.T) {
	check(t, func(t *rapid.T) {
		start := anyBytes.Draw(t, "start")
		want, got := start+anyBytes.Draw(t, "want"), start+anyBytes.Draw(t, "got")
		require.Equal(t, want == got, len(lineDiff(want, got)) == 0)
	})
}

func TestReportsAreSoundForAnyData(t *testing.T) {
	check(t, func(t *rapid.T) {
		text := anyBytes.Draw(t, "text")
		report := &Report{Error: text, Diagnostics: []config.Report{{Summary: text, Detail: text}}, Tests: []Result{
			{Name: text, File: text, Failures: []Failure{{Subject: text, Message: text, Detail: []string{text}}}, Traffic: []Traffic{{Relationship: text}}},
			{Name: text, File: text, Passed: true, Warnings: []string{text}},
		}}
		require.NotRegexp(t, `[\x00-\x09\x0b-\x1f]`, report.Text(false))

		document, err := report.JUnit()
		require.NoError(t, err)
		cases, decoder := 0, xml.NewDecoder(bytes.NewReader(document))
		for err == nil {
			var token xml.Token
			token, err = decoder.Token()
			if start, ok := token.(xml.StartElement); ok && start.Name.Local == "testcase" {
				cases++
			}
		}
		require.ErrorIs(t, err, io.EOF)
		require.GreaterOrEqual(t, cases, 2)
	})
}
