package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/runtime/builtin"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
)

// oneFile is a source of one FlowFile.
type oneFile []byte

func (data oneFile) Poll(ctx context.Context, in component.Intake) error {
	return <-in.Submit(ctx, func(s component.SourceSession) error {
		return s.Receive(component.Arrival{Content: component.Bytes(data)})
	})
}

// BenchmarkHolders times whole runs on the real disk, in which a file is split into lines of
// about 100 bytes. The case "queue" is that without a Holder.
func BenchmarkHolders(b *testing.B) {
	const index = "attr['fragment.index']"
	p := func(kind, name string, settings ...string) string {
		return fmt.Sprintf("processor %q %q {\nfrom = [cut.success]\n%s\n}\n", kind, name, strings.Join(settings, "\n"))
	}
	const done, key, cache = `drop = ["success"]`, `key = "` + index + `"`, "cache = service.c"
	for _, c := range [][2]string{
		{"queue", p("update_attribute", "p", done, `remove = ["x"]`, "queue { max_count = 20000 }")},
		{"merge_content", p("merge_content", "p", done, "max_count = 1000")},
		{"merge_content one bin", p("merge_content", "p", done)},
		{"merge_content 1000 keys", p("merge_content", "p", done, `key = "int(number(`+index+`)) % 1000"`)},
		{"merge_content defragment", p("merge_content", "p", done, "defragment = true")},
		{"merge_content tar", p("merge_content", "p", done, `format = "tar"`, "max_count = 1000")},
		{"merge_content zip", p("merge_content", "p", done, `format = "zip"`, "max_count = 1000")},
		{"merge_record", p("merge_record", "p", done, `reader = "jsonl"`, "max_records = 1000")},
		{"detect_duplicate", p("detect_duplicate", "p", key, `drop = ["success", "duplicate"]`)},
		{"detect_duplicate by content", p("detect_duplicate", "p", `drop = ["success", "duplicate"]`)},
		{"put_cache", `service "cache" "c" {}` + "\n" + p("put_cache", "p", done, key, cache)},
		{"fetch_cache", `service "cache" "c" {}` + "\n" + p("fetch_cache", "p", key, cache, `drop = ["success", "not_found"]`)},
		{"wait and notify", p("notify", "n", done, key) + p("wait", "p", key, `drop = ["success", "expired"]`)},
		{"control_rate", p("control_rate", "p", done, "max_count = 100000000")},
		{"monitor_activity", p("monitor_activity", "p", `drop = ["success", "inactive", "restored"]`)},
		{"distribute_load", p("distribute_load", "p", key, "weights = { a = 1, b = 2 }", `drop = ["a", "b"]`)},
	} {
		for _, count := range []int{10_000, 1_000_000} {
			b.Run(fmt.Sprint(c[0], "/", count), func(b *testing.B) { benchmarkFlow(b, c[1], count) })
		}
	}
}

func benchmarkFlow(b *testing.B, body string, count int) {
	var data oneFile
	for n := range count {
		data = fmt.Appendf(data, "{\"id\":%d,\"text\":%q}\n", n, strings.Repeat("x", 80))
	}
	definitions := append(builtin.Definitions(), component.Define(
		schema.Spec{Type: "one", Role: schema.Source, Every: time.Hour, Relationships: successAndFailure[:1]},
		func(*struct{}, component.Setup) (component.Poller, error) { return data, nil }))
	var specs []*schema.Spec
	for _, d := range definitions {
		specs = append(specs, d.Spec)
	}
	dir := b.TempDir()
	flow := "flow \"f\" {\nprocessor \"one\" \"in\" {}\nprocessor \"split_text\" \"cut\" { from = [in.success] }\n" + body + "}\n"
	require.NoError(b, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(flow), 0o600))
	project, diags := config.Load(dir, schema.NewCatalog(specs...), config.Options{})
	require.False(b, diags.HasErrors(), "%v", diags.Errs())
	for b.Loop() {
		store, err := repos.Open(repos.Options{Dir: b.TempDir()})
		require.NoError(b, err)
		e, err := engine.New(store, project.Graph, engine.Options{Definitions: definitions, Log: zerolog.Nop(), Once: true})
		require.NoError(b, err)
		require.NoError(b, e.Run(b.Context()))
		status := report{e.Status()}.of("p")
		require.Equal(b, []int64{int64(count), 0, 0}, []int64{status.In, status.Failed, status.Queued.Count})
		require.NoError(b, e.Close())
		require.NoError(b, store.Close())
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/FlowFile")
}
