package content

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/component"
)

// trickle is content that comes a byte at a time, so that a read ends at every place.
type trickle string

func (c trickle) Size() int64     { return int64(len(c)) }
func (c trickle) Open() io.Reader { return iotest.OneByteReader(strings.NewReader(string(c))) }

func FuzzLines(f *testing.F) {
	for _, seed := range []string{"a\r\nb\rc\n\n\r\r\nd", "\uFEFFa\r", "", "\xff\n"} {
		f.Add(seed)
	}
	line := regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
			t.Skip("UTF-16 is decoded by a library")
		}
		want := line.FindAllString(strings.TrimPrefix(text, "\uFEFF"), -1)
		for _, content := range []component.Content{component.Bytes([]byte(text)), component.Stored(trickle(text), false)} {
			var got []string
			lines := NewLines(Decoded(&component.FlowFile{Content: content}), content.Size())
			for lines.Scan() {
				got = append(got, lines.Text())
			}
			require.NoError(t, lines.Err())
			require.Equal(t, want, got)
		}
	})
}
