package codec_test

import (
	"compress/gzip"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/processors/codec"
	"github.com/weir/weir/runtime/processors/internal/steptest"
)

var written = []string{"gzip", "zstd", "xz", "lz4", "snappy", "zlib"}

func compressed(t testing.TB, format, text string) string {
	return steptest.New(t, codec.CompressDefinition(), with{"format": format, "level": "fastest"}).One(text).Text
}

func TestCompressionGoesBothWays(t *testing.T) {
	decompress := steptest.New(t, codec.CompressDefinition(), with{"mode": "decompress"})
	for _, format := range written {
		for level, texts := range map[string][]string{"fastest": {sample(6000), ""}, "balanced": {"", "a", sample(9)}, "smallest": {sample(9)}} {
			compress := steptest.New(t, codec.CompressDefinition(), with{"format": format, "level": level})
			for _, text := range texts {
				packed := compress.One(text, "filename", "a.csv")
				require.NotEqual(t, "a.csv", packed.Attrs["filename"])
				want := steptest.Output{Relationship: "success", Text: text, Attrs: map[string]string{"filename": "a.csv"}}
				require.Equal(t, want, decompress.One(packed.Text, "filename", packed.Attrs["filename"], "mime.type", "x"), format)
			}
		}
	}
}

func TestGzipIsTheDefault(t *testing.T) {
	r, err := gzip.NewReader(strings.NewReader(steptest.New(t, codec.CompressDefinition(), nil).One("text").Text))
	require.NoError(t, err)
	text, err := io.ReadAll(r)
	require.NoError(t, err)
	require.Equal(t, "text", string(text))
}

// helloBzip2 is what bzip2 makes of "hello\n".
const helloBzip2 = "425a6839314159265359c1c080e2000001410000100244a00030cd00c3462997177245385090c1c080e2"

func TestDamageNeverPassesForWhole(t *testing.T) {
	bzip2, err := hex.DecodeString(helloBzip2)
	require.NoError(t, err)
	streams := map[string]string{"bzip2": string(bzip2)}
	for _, format := range written {
		streams[format] = compressed(t, format, "hello\n")
	}
	for format, stream := range streams {
		t.Run(format, func(t *testing.T) {
			step := steptest.New(t, codec.CompressDefinition(), with{"mode": "decompress", "format": format})
			require.Equal(t, "hello\n", step.One(stream).Text)
			for cut := range len(stream) {
				if _, err := step.Run(stream[:cut]); format != "snappy" || cut != 10 { // where its header ends
					require.ErrorContains(t, err, "cannot be read as "+format, "cut at %d of %d", cut, len(stream))
				}
			}
			step.Fails(stream+"trailing text", "cannot be read as "+format)
			if format != "zlib" {
				require.Equal(t, "hello\nhello\n", step.One(stream+stream).Text)
			}
		})
	}
}

func TestBombsAreStopped(t *testing.T) {
	zeros := strings.Repeat("\x00", 20<<20)
	bomb := compressed(t, "zstd", zeros)
	steptest.New(t, codec.CompressDefinition(), with{"mode": "decompress", "max_size": "1MB"}).Fails(bomb, "max_size")
	step := steptest.New(t, codec.CompressDefinition(), with{"mode": "decompress"})
	step.Fails(bomb, "max_ratio")
	step.Fails("\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00", "window size exceeded")

	// The second stream's block asks for 4 GiB.
	sound := compressed(t, "xz", "a")
	greedy := []byte(sound)
	header := greedy[12 : 12+4*int(greedy[12])]
	header[strings.Index(string(header), "\x21\x01")+2] = 40
	binary.LittleEndian.PutUint32(greedy[12+len(header):], crc32.ChecksumIEEE(header))
	step.Fails(sound+string(greedy), "dictionary of more than 128 MiB")
}

func TestDecompressSettings(t *testing.T) {
	step := steptest.New(t, codec.CompressDefinition(), with{"mode": "decompress"})
	step.Fails("plain", "on_uncompressed")
	step.Fails("PK\x03\x04", "unpack_content")
	for name, want := range map[string]string{"a.TGZ": "a.tar", "a.GZ": "a", "a.bin": "a.bin", ".gz": ".gz", "a": "a"} {
		require.Equal(t, want, step.One(compressed(t, "gzip", ""), "filename", name).Attrs["filename"])
	}
	lenient := steptest.New(t, codec.CompressDefinition(), with{"mode": "decompress", "on_uncompressed": "pass"})
	for _, text := range []string{"plain", "x^2 + 1", "BZh is no header", ""} {
		require.Equal(t, text, lenient.One(text).Text)
	}
	steptest.Refused(t, codec.CompressDefinition(), with{"format": "bzip2"}, "only read")
}

func BenchmarkCompress(b *testing.B) {
	for _, format := range written {
		b.Run(format, func(b *testing.B) { steptest.Bench(b, codec.CompressDefinition(), with{"format": format}, sample) })
	}
}

func BenchmarkDecompress(b *testing.B) {
	for _, format := range written {
		b.Run(format, func(b *testing.B) {
			steptest.Bench(b, codec.CompressDefinition(), with{"mode": "decompress"}, func(n int) string { return compressed(b, format, sample(n)) })
		})
	}
}
