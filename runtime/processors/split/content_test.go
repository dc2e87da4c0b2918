package split_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/runtime/processors/internal/steptest"
	"github.com/weir/weir/runtime/processors/split"
)

func TestMain(m *testing.M) { steptest.Main(m) }

func TestContentSplitsAsStringsDo(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text, delimiter := rapid.StringMatching(`[ab,]{0,60}`).Draw(r, "text"), rapid.StringMatching(`[a,]{1,3}`).Draw(r, "delimiter")
		pieces := func(keep string) []string {
			return steptest.New(t, split.ContentDefinition(), steptest.With{"delimiter": delimiter, "keep": keep}).Pieces(text)
		}
		want := strings.Split(text, delimiter)
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}
		require.Equal(r, want, append([]string{}, pieces("none")...))
		require.Equal(r, text, strings.Join(pieces("leading"), ""))
		require.NotContains(r, pieces("leading"), "")
		require.Equal(r, text, strings.Join(pieces("trailing"), ""))
		require.Len(r, pieces("trailing"), len(want))
	})
}

func TestContentIsBytesOrText(t *testing.T) {
	binary := steptest.New(t, split.ContentDefinition(), steptest.With{"delimiter_hex": "00"})
	require.Equal(t, []string{"\xff\xfe", "b"}, binary.Pieces("\xff\xfe\x00b"))
	text := steptest.New(t, split.ContentDefinition(), steptest.With{"delimiter": "ψ"})
	require.Equal(t, []string{"a", "é"}, text.Pieces(steptest.UTF16("\ufeffaψé")))
	text.Fails(steptest.UTF16("plainψtext"), "UTF-16 without a byte order mark")
	text.Fails(steptest.UTF16("\ufeffa")+"\x00\xd8", "not valid UTF-16")

	outputs, err := text.Run("aψb")
	require.NoError(t, err)
	require.Equal(t, "2", outputs[1].Attrs["fragment.count"])
	require.Equal(t, "original", outputs[2].Relationship)

	steptest.Refused(t, split.ContentDefinition(), nil, "either")
	steptest.Refused(t, split.ContentDefinition(), steptest.With{"delimiter_hex": "0x0"}, "hexadecimal")
}

func BenchmarkSplitContent(b *testing.B) {
	steptest.Bench(b, split.ContentDefinition(), steptest.With{"delimiter": "\n--\n"},
		steptest.Repeated("", "message # has a line of text\nand another, which is longer than that", "\n--\n", ""))
}
