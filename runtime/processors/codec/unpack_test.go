package codec_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/processors/codec"
	"github.com/weir/weir/runtime/processors/internal/steptest"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

// zipOf and tarOf take names and texts in turn.
func zipOf(t testing.TB, files ...string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := 0; i < len(files); i += 2 {
		file, err := w.CreateHeader(&zip.FileHeader{Name: files[i], Method: zip.Deflate, Modified: noon})
		require.NoError(t, err)
		fmt.Fprint(file, files[i+1])
	}
	require.NoError(t, w.Close())
	return archive.String()
}

func tarOf(t testing.TB, files ...string) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for i := 0; i < len(files); i += 2 {
		header := &tar.Header{Name: files[i], Size: int64(len(files[i+1])), ModTime: noon}
		if kind, isLink := map[string]byte{"symlink": tar.TypeSymlink, "hardlink": tar.TypeLink}[files[i]]; isLink {
			header.Typeflag, header.Linkname = kind, "a"
		}
		require.NoError(t, w.WriteHeader(header))
		fmt.Fprint(w, files[i+1])
	}
	require.NoError(t, w.Close())
	return archive.String()
}

func eachArchive(t *testing.T, test func(t *testing.T, pack func(...string) string)) {
	t.Run("zip", func(t *testing.T) { test(t, func(files ...string) string { return zipOf(t, files...) }) })
	t.Run("tar", func(t *testing.T) { test(t, func(files ...string) string { return tarOf(t, files...) }) })
	t.Run("tgz", func(t *testing.T) {
		test(t, func(files ...string) string { return compressed(t, "gzip", tarOf(t, files...)) })
	})
}

func TestWhatMacOSAddsToAnArchiveIsLeftOut(t *testing.T) {
	eachArchive(t, func(t *testing.T, pack func(...string) string) {
		archive := pack("__MACOSX/._a.csv", "\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X", "a.csv", "real", ".DS_Store", "\x00\x00\x00\x01Bud1", "._mine", "kept")
		require.Equal(t, []string{"real", "kept"}, steptest.New(t, codec.UnpackDefinition(), nil).Pieces(archive))
	})
}

func TestUnpack(t *testing.T) {
	eachArchive(t, func(t *testing.T, pack func(...string) string) {
		step := steptest.New(t, codec.UnpackDefinition(), with{"pattern": `\.csv$`})
		archive := pack("./", "", "./a.csv", "", "notes.txt", "left out", "d/", "", `d\é.csv`, "text")
		outputs, err := step.Run(archive, "filename", "in", "mime.type", "application/zip")
		require.NoError(t, err)
		require.Len(t, outputs, 3)
		require.Equal(t, ".", outputs[0].Attrs["path"])
		delete(outputs[1].Attrs, "fragment.identifier")
		require.Equal(t, steptest.Output{Relationship: "success", Text: "text", Attrs: map[string]string{
			"filename": "é.csv", "path": "d", "file.size": "4", "file.modified": "2027-01-01T12:00:00Z",
			"archive.filename": "in", "fragment.index": "2",
			"fragment.parent": "archive.filename=&file.modified=&file.size=&filename=in&path=", "fragment.count": "2",
		}}, outputs[1])
		require.Empty(t, step.Pieces(pack()))
	})
}

func TestUnpackGuards(t *testing.T) {
	eachArchive(t, func(t *testing.T, pack func(...string) string) {
		step := steptest.New(t, codec.UnpackDefinition(), with{"max_entries": 2, "max_size": "10kB"})
		for _, name := range []string{"../a", "a/../../b", "/a", `..\a`, `C:\a`, `\\host\a`, ".."} {
			step.Fails(pack("fine", "text", name, "text"), "leads out of the archive")
		}
		step.Fails(pack("a", "", "b", "", "c", ""), "max_entries")
		step.Fails(pack("a", strings.Repeat("a", 6000), "b", strings.Repeat("b", 6000)), "max_size")
	})
	step := steptest.New(t, codec.UnpackDefinition(), nil)
	step.Fails(zipOf(t, "zeros", strings.Repeat("\x00", 40<<20)), "max_ratio")
	step.Fails(compressed(t, "gzip", "a single file"), "use compress_content")
	step.Fails(tarOf(t, "a", "1")+tarOf(t, "b", "2"), "more data follows")
	step.Fails(strings.Replace(zipOf(t, "a", "text"), "PK\x01\x02\x14\x00\x14\x00\x08", "PK\x01\x02\x14\x00\x14\x00\x09", 1), "encrypted")
	require.Equal(t, []string{"text"}, steptest.New(t, codec.UnpackDefinition(), with{"pattern": "é"}).Pieces(zipOf(t, "caf\x82", "text")))
	for _, link := range []string{"symlink", "hardlink"} {
		step.Fails(tarOf(t, "a", "text", link, ""), "on_link")
		require.Equal(t, []string{"text"}, steptest.New(t, codec.UnpackDefinition(), with{"on_link": "skip"}).Pieces(tarOf(t, "a", "text", link, "")))
	}
}

func TestZipEntryInBzip2(t *testing.T) {
	packed, err := hex.DecodeString(helloBzip2)
	require.NoError(t, err)
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	file, err := w.CreateRaw(&zip.FileHeader{
		Name: "a", Method: 12, CRC32: crc32.ChecksumIEEE([]byte("hello\n")), CompressedSize64: uint64(len(packed)), UncompressedSize64: 6,
	})
	require.NoError(t, err)
	fmt.Fprint(file, string(packed))
	require.NoError(t, w.Close())
	require.Equal(t, []string{"hello\n"}, steptest.New(t, codec.UnpackDefinition(), nil).Pieces(archive.String()))
}

func TestArchiveThatIsCutShortGivesAllOrNothing(t *testing.T) {
	eachArchive(t, func(t *testing.T, pack func(...string) string) {
		step := steptest.New(t, codec.UnpackDefinition(), nil)
		archive := pack("a", "first", "b", strings.Repeat("b", 512), "c", "last")
		for cut := 0; cut < len(archive); cut += 1 + len(archive)/1000 {
			if outputs, err := step.Run(archive[:cut]); err == nil {
				require.Len(t, outputs, 4, "cut at %d of %d", cut, len(archive))
			}
		}
	})
}

func BenchmarkUnpack(b *testing.B) {
	for name, pack := range map[string]func(testing.TB, ...string) string{"zip": zipOf, "tar": tarOf} {
		b.Run(name, func(b *testing.B) {
			steptest.Bench(b, codec.UnpackDefinition(), nil, func(n int) string {
				var files []string
				for i := range 1 + n/20 {
					files = append(files, fmt.Sprint(i), sample(20))
				}
				return pack(b, files...)
			})
		})
	}
}
