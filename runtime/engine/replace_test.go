package engine_test

import (
	"archive/zip"
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos/provenance"
)

func TestReplacedContentKeepsItsIdentity(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig) {
		r.feed("1 2")
		r.feed(`3 "fails after a result"`)
		r.once(`processor "feed" "in" {}
processor "jq" "double" {
  from    = [in.success]
  program = ". + 1"
}
processor "sink" "out" { from = [double.success] }
processor "sink" "failed" { from = [double.failure] }`)
		require.Equal(t, []string{"2\n3\n"}, r.texts("out"))
		require.Equal(t, []string{`3 "fails after a result"`}, r.texts("failed"))
		require.NotContains(t, r.got("failed")[0].attrs, "mime.type")

		events := r.events()
		first := events[slices.IndexFunc(events, func(e provenance.Event) bool { return e.Type == provenance.Receive })]
		var kinds []provenance.Type
		for _, e := range events {
			if e.FlowFile == first.FlowFile {
				kinds = append(kinds, e.Type)
			}
		}
		require.Equal(t, []provenance.Type{provenance.Receive, provenance.ContentModified, provenance.Send, provenance.Drop}, kinds)
	})
}

func TestRecordsCanBeReplacedByBytes(t *testing.T) {
	eitherWay(t, func(t *testing.T, r *rig) {
		r.feed("kind\nhot\n")
		r.once(`processor "feed" "in" {}
processor "split_record" "rows" {
  from       = [in.success]
  reader     = "csv"
  attributes = { kind = "record.kind" }
}
processor "attributes_to_json" "summary" {
  from       = [rows.success]
  attributes = ["kind"]
}
processor "replace_text" "shout" {
  from        = [rows.success]
  writer      = "jsonl"
  literal     = "hot"
  replacement = "HOT"
}
processor "sink" "summaries" { from = [summary.success] }
processor "sink" "shouts" { from = [shout.success] }`)
		require.Equal(t, []string{`{"kind":"hot"}`}, r.texts("summaries"))
		require.Equal(t, []string{`{"kind":"HOT"}` + "\n"}, r.texts("shouts"))
	})
}

func TestZipIsReadFromBlocksOfStoredContent(t *testing.T) {
	var archive bytes.Buffer
	var want []string
	w, noise := zip.NewWriter(&archive), rand.NewChaCha8([32]byte{})
	for _, name := range []string{"a", "b", "c"} {
		file, err := w.Create(name)
		require.NoError(t, err)
		var text bytes.Buffer
		_, err = io.CopyN(io.MultiWriter(file, &text), noise, 300_000)
		require.NoError(t, err)
		want = append(want, text.String())
	}
	require.NoError(t, w.Close())
	eitherWay(t, func(t *testing.T, r *rig) {
		r.feed(archive.String())
		r.once(`processor "feed" "in" {}
processor "unpack_content" "files" { from = [in.success] }
processor "sink" "out" { from = [files.success] }`)
		require.True(t, slices.Equal(want, r.texts("out")))
	})
}
