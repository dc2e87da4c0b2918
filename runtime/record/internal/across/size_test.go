package across

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

func readings(t require.TestingT, count int) record.Batch {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `{"id":%d,"at":"2027-01-%02dT10:00:00.25Z","site":"plant-%d","note":"reading %d","value":%d.5,"total":%d.25,"ok":%t}`+"\n",
			i, i%28+1, i%7, i*7919, i%100, i, i%3 == 0)
	}
	return formattest.ReadBatch(t, format(t, "jsonl", with{"fields": "at:timestamp value:float total:decimal"}), text.String())
}

func TestManyRecordsLeaveAsTheyComeAndReadBack(t *testing.T) {
	batch := readings(t, 12000)
	each(t, typedFormats, func(t *testing.T, name string) {
		f := format(t, name, map[string]with{
			"parquet": {"row_group_size": "256KiB"}, "xml": {"fields": "id:int at:timestamp value:float total:decimal ok:bool"},
		}[name])
		encoder, err := f.NewEncoder(record.Target{Records: batch.All()})
		require.NoError(t, err)
		var out []byte
		for r := range batch.All() {
			out, err = encoder.Encode(out, r)
			require.NoError(t, err)
		}
		early := len(out)
		out, err = encoder.Finish(out)
		require.NoError(t, err)
		require.Greater(t, early, len(out)/2)
		require.Equal(t, lines(batch), formattest.Read(f, string(out)).Clean(t))
	})
}

func BenchmarkLines(b *testing.B) {
	const line = "<34>1 2027-01-11T22:14:15.003Z gate su 71 ID47 - login failed for user 4711 on /dev/pts/8\n"
	for _, count := range []int{10, 50000} {
		for name, properties := range map[string]with{
			"text": nil, "syslog": nil,
			"grok": {"patterns": []string{"<%{INT:priority:int}>1 %{TIMESTAMP_ISO8601:at} %{WORD:host} %{WORD:app} %{GREEDYDATA:message}"}},
		} {
			b.Run(fmt.Sprintf("%s/%d", name, count), func(b *testing.B) {
				formattest.BenchmarkRead(b, format(b, name, properties), []byte(strings.Repeat(line, count)), count)
			})
		}
	}
}

func BenchmarkFormats(b *testing.B) {
	for _, count := range []int{10, 50000} {
		batch := readings(b, count)
		for _, name := range typedFormats {
			f := format(b, name)
			text := formattest.MustWrite(b, f, batch)
			b.Run(fmt.Sprintf("read/%s/%d", name, count), func(b *testing.B) { formattest.BenchmarkRead(b, f, []byte(text), count) })
			b.Run(fmt.Sprintf("write/%s/%d", name, count), func(b *testing.B) {
				b.ReportAllocs()
				var out []byte
				for b.Loop() {
					encoder, _ := f.NewEncoder(record.Target{Records: batch.All()})
					out = out[:0]
					for r := range batch.All() {
						out, _ = encoder.Encode(out, r)
					}
					out, _ = encoder.Finish(out)
				}
				require.Len(b, out, len(text))
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/record")
			})
		}
	}
}
