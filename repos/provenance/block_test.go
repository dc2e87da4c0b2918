package provenance

import (
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/repos/attribute"
	"github.com/weir/weir/repos/wire"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func readAll(block []byte) (events []Event, err error) {
	err = ReadBlock(block, func(e *Event) error {
		events = append(events, *e)
		return nil
	})
	return events, err
}

func TestEventsComeBackAsWritten(t *testing.T) {
	var builder Builder // reused, as a transaction does
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", "a", "f.split", "\x00"})
		before := attribute.Set{}.With("kept", "1").With("gone", "2")
		written := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Event {
			return Event{
				Type: Type(rapid.IntRange(int(Create), int(Transfer)).Draw(t, "type")), Processor: text.Draw(t, "processor"),
				FlowFile: rapid.Uint64().Draw(t, "id"), Parent: rapid.Uint64().Draw(t, "parent"), Size: rapid.Int64Min(0).Draw(t, "size"),
				Relationship: text.Draw(t, "relationship"), Detail: text.Draw(t, "detail"),
				Before: before, Attrs: before.Without("gone").With("new", text.Draw(t, "value")),
			}
		}), 1, 30).Draw(t, "events")
		for i := range written {
			builder.Add(&written[i])
		}
		read, err := readAll(builder.Seal(make([]byte, 0, rapid.IntRange(0, 4000).Draw(t, "buffer")), noon))
		require.NoError(t, err)
		require.Len(t, read, len(written))
		for i, want := range written {
			attrs := want.Attrs.Map()
			if !want.Type.HasAllAttributes() {
				delete(attrs, "kept")
				want.Removed = []string{"gone"}
			}
			require.Equal(t, attrs, read[i].Attrs.Map())
			want.Attrs, want.Before, want.Time = read[i].Attrs, attribute.Set{}, noon
			require.Equal(t, want, read[i])
		}
	})
}

func TestHugeEventIsKeptButAShortBlockCannotClaimToBeOne(t *testing.T) {
	huge := strings.Repeat("x", 2*maxCompressedBytes)
	var builder Builder
	builder.Add(&Event{Type: Create, Detail: huge})
	bomb := append([]byte{0}, s2.Encode(nil, builder.events)...)
	read, err := readAll(builder.Seal(nil, noon))
	require.NoError(t, err)
	require.True(t, read[0].Detail == huge)
	_, err = readAll(bomb)
	require.ErrorIs(t, err, wire.ErrDamaged)
}

func FuzzReadBlock(f *testing.F) {
	var builder Builder
	builder.Add(&Event{Type: Receive, Processor: "a", Detail: "b", Attrs: attribute.Set{}.With("c", "d")})
	builder.Add(&Event{Type: Fork, FlowFile: 2, Parent: 1, Relationship: "success"})
	f.Add(append([]byte(nil), builder.events...))
	f.Add(builder.Seal(nil, noon))
	f.Add([]byte{0, 0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, block := range [][]byte{data, append([]byte{0}, s2.Encode(nil, data)...)} {
			if err := ReadBlock(block, func(e *Event) error { require.NotEmpty(t, e.Type.String()); return nil }); err != nil {
				require.ErrorIs(t, err, wire.ErrDamaged)
			}
		}
	})
}

func FuzzFrames(f *testing.F) {
	f.Add(appendFrame(append(appendFrame(nil, 1, []byte("one")), "rubbish"...), 2, []byte("two")))
	f.Fuzz(func(t *testing.T, data []byte) {
		end := 0
		for part := range frames(data, 1) {
			require.Equal(t, end, part.start)
			if end = part.end; !part.bad {
				require.Equal(t, data[part.start:end], appendFrame(nil, part.sequence, part.block))
			}
		}
		require.Len(t, data, end, "every byte is in one part")
	})
}
