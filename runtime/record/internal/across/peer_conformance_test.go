//go:build conformance

package across

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record/internal/formattest"
)

func peer(t *testing.T, args ...string) []string {
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("WEIR_PYTHON"), "python3"), append([]string{"testdata/peer.py"}, args...)...)
	command.Stderr = &stderr
	out, err := command.Output()
	require.NoError(t, err, "%s\nThis test needs WEIR_PYTHON to name a Python with: pip install fastavro pyarrow openpyxl cramjam backports.zstd", &stderr)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func peerReads(t *testing.T, kind, content string) []string {
	path := filepath.Join(t.TempDir(), "written."+kind)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return peer(t, "read", kind, path)
}

func TestOthersReadEveryType(t *testing.T) {
	const want = `{"zip": "01234", "id": 9007199254740993, "count": -7, "paid": true, "ratio": 0.5, "weight": 0.1, "total": "Decimal 12.340", ` +
		`"wide": "Decimal -1234567890123456789012345678.0123456789", "day": "date 2024-03-01", "at": "datetime 2024-03-01T12:00:00.123456+00:00", ` +
		`"clock": "time 12:00:00.123456", "blob": "bytes AP8=", "state": "DONE", "items": [{"due": "date 1969-12-31", "price": "Decimal 0.0000000001", ` +
		`"seen": ["datetime 1969-12-31T23:59:59.999000+00:00"]}, {"due": null, "price": "Decimal -1.0000000000", "seen": []}], "labels": {"a b": 1.5, "\u00e9": -2.0}}`
	each(t, binaryFormats, func(t *testing.T, name string) {
		for _, properties := range []with{
			{"schema": everyType}, {"compression": "none"}, {"compression": "snappy"}, {"compression": "zstd"},
			{"compression": map[string]string{"avro": "deflate", "parquet": "gzip"}[name]},
		} {
			got := peerReads(t, name, formattest.MustWrite(t, format(t, name, properties), everyRecord(t)))
			require.Len(t, got, 2)
			require.Equal(t, want, got[0], properties)
		}
		require.Equal(t, []string{""}, peerReads(t, name, formattest.MustWrite(t, format(t, name), formattest.Batch(t))))
	})
}

func TestOthersReadLargeFiles(t *testing.T) {
	const want = `{"id": 29998, "at": "datetime 2027-01-11T10:00:00.250000+00:00", "site": "plant-3", "note": "reading 237554162", ` +
		`"value": 98.5, "total": "Decimal 29998.25", "ok": false}`
	batch := readings(t, 30000)
	file := formattest.MustWrite(t, format(t, "parquet", with{"row_group_size": "1MiB"}), batch)
	require.Equal(t, []string{want}, peerReads(t, "parquet-filtered", file), "the statistics must not hide a row")
	got := peerReads(t, "parquet", file)
	require.Len(t, got, batch.Len())
	require.Equal(t, got, peerReads(t, "avro", formattest.MustWrite(t, format(t, "avro"), batch)))
}

func TestWhatOthersWriteIsRead(t *testing.T) {
	dir := t.TempDir()
	peer(t, "write", dir)
	read := func(f, name string, properties ...with) formattest.Result {
		return formattest.Read(format(t, f, properties...), formattest.File(t, filepath.Join(dir, name)))
	}
	want := read("jsonl", "want.jsonl", with{"fields": "ratio:float total:decimal day:date at:timestamp"}).Clean(t)
	paths, _ := filepath.Glob(filepath.Join(dir, "same-*"))
	require.Len(t, paths, 17)
	for _, path := range paths {
		require.Equal(t, want, read(filepath.Ext(path)[1:], filepath.Base(path)).Clean(t), path)
	}

	rare := read("parquet", "rare.parquet")
	require.Equal(t, []string{`{"u64":18446744073709551615,"u32":4294967295,"nothing":null,"half":-1.5,"nan":1,` +
		`"clock":"00:00:00.000000001","uuid":"00010203-0405-0607-0809-0a0b0c0d0e0f"}`}, rare.Records)
	require.ErrorContains(t, rare.Unreadable[0].Err, "nan_as_null")
	require.Equal(t, []string{`{"u64":1,"u32":1,"nothing":null,"half":1,"nan":null,"clock":"00:00:00","uuid":"00010203-0405-0607-0809-0a0b0c0d0e0f"}`},
		formattest.Read(format(t, "parquet", with{"nan_as_null": true}), string(rare.Unreadable[0].Source)).Clean(t))
}

func TestWorkbooksPassToAndFromOthers(t *testing.T) {
	batch := formattest.ReadBatch(t, format(t, "jsonl", with{"fields": "day:date at:timestamp"}),
		`{"zip":"01234","note":"=1+1 <&>","n":7,"total":12.50,"ok":true,"day":"2024-03-01","at":"2024-03-01T12:00:00.123Z"}`)
	require.Equal(t, []string{`{"zip": "01234", "note": "=1+1 <&>", "n": 7, "total": 12.5, "ok": true, ` +
		`"day": "datetime 2024-03-01T00:00:00", "at": "datetime 2024-03-01T12:00:00.123000"}`},
		peerReads(t, "xlsx", formattest.MustWrite(t, format(t, "xlsx"), batch)))

	dir := t.TempDir()
	peer(t, "write", dir)
	require.Equal(t, []string{`{"zip":"01234","n":1.1,"day":"2024-03-01","at":"2024-03-01T12:00:00.123Z","ok":true,"clock":"09:30:00","code":"00042"}`},
		formattest.Read(format(t, "xlsx"), formattest.File(t, filepath.Join(dir, "book.xlsx"))).Clean(t))
}
