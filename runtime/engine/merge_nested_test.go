package engine_test

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// chain is a flow of processors in a row, each given as its type and then its properties.
func chain(steps ...string) string {
	flow, from := "processor \"feed\" \"in\" {}\n", "in"
	for i, step := range steps {
		kind, properties, _ := strings.Cut(step, "\n")
		flow += fmt.Sprintf("processor %q \"p%d\" {\nfrom = [%s.success]\n%s\n}\n", kind, i, from, properties)
		from = fmt.Sprint("p", i)
	}
	return flow + sinkOf("out", from+".success")
}

func TestEachMergeUndoesTheLatestSplit(t *testing.T) {
	const text = "a,b;c\nd;e,f,g\nh\n"
	const merge = "merge_content\ndefragment = true\n"
	r := newRig(t)
	r.feed(text, "filename", "a.txt")
	r.once(chain("split_text", "split_content\ndelimiter = \";\"", "split_content\ndelimiter = \",\"",
		merge+`separator = ","`, merge+`separator = ";"`, merge))
	require.Equal(t, []string{text}, r.texts("out"))
	for name := range r.got("out")[0].attrs {
		require.NotContains(t, name, "fragment")
	}
}

func TestUnpackedFilesArePackedUnderTheirNames(t *testing.T) {
	files := map[string]string{"north/a.txt": "1\n2\n", "south/a.txt": "3\n4\n", "b c.txt": "5\n"}
	var packed strings.Builder
	w := zip.NewWriter(&packed)
	for name, text := range files {
		entry, err := w.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(entry, text)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())

	r := newRig(t)
	r.feed(packed.String(), "filename", "all sites.zip", "path", "today")
	r.once(chain("unpack_content", "split_text", "merge_content\ndefragment = true", "merge_content\ndefragment = true\nformat = \"zip\""))
	require.Equal(t, []string{"all sites.zip"}, r.attribute("out", "filename"))
	require.Equal(t, []string{"today"}, r.attribute("out", "path"))

	repacked := strings.NewReader(r.texts("out")[0])
	z, err := zip.NewReader(repacked, repacked.Size())
	require.NoError(t, err)
	got := map[string]string{}
	for _, f := range z.File {
		entry, err := f.Open()
		require.NoError(t, err)
		text, err := io.ReadAll(entry)
		require.NoError(t, err)
		got[f.Name] = string(text)
	}
	require.Equal(t, files, got)
}

func TestPartitionsOfPiecesComeBackTogether(t *testing.T) {
	const merge = "merge_record\ndefragment = true"
	r := newRig(t)
	r.feed("k,n\na,1\nb,2\na,3\nb,4\n")
	r.once(chain("split_record\nreader = \"csv\"\nrecords = 3", "partition_record\nby = { k = \"record.k\" }", merge, merge, "convert_record\nwriter = \"csv\""))
	require.Equal(t, []string{"k,n\na,1\na,3\nb,2\nb,4\n"}, r.texts("out"))
}

func TestAnOriginalWaitsForItsPiecesEvenIfThereAreNone(t *testing.T) {
	r := newRig(t)
	r.feed("n\n")
	r.feed("n\n1\n2\n")
	r.once(`processor "feed" "in" {}
processor "split_record" "cut" {
  from   = [in.success]
  reader = "csv"
}
processor "notify" "done" {
  from = [cut.success]
  key  = "attr['fragment.identifier']"
  drop = ["success"]
}
processor "wait" "p" {
  from    = [cut.original]
  key     = "flowfile.id"
  signals = "number(attr['split.count'])"
  drop    = ["expired"]
}
` + sinkOf("out", "p.success"))
	require.ElementsMatch(t, []string{"0", "2"}, r.attribute("out", "split.count"))
}

func TestFilesThatCannotBeJoinedEndToEndFail(t *testing.T) {
	for _, format := range []string{"parquet", "avro", "xlsx"} {
		r := newRig(t)
		r.feed("n\n1\n")
		r.feed("n\n2\n")
		r.once(chain(fmt.Sprintf("convert_record\nreader = \"csv\"\nwriter = %q", format), "merge_content") + sinkOf("failed", "p1.failure"))
		require.Empty(t, r.texts("out"))
		require.Len(t, r.texts("failed"), 2)
		require.Contains(t, r.attribute("failed", "error.message")[0], "merge_record")
	}
}
