package config_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

func revisionOf(t testing.TB, files map[string]string) string {
	t.Helper()
	project, diags := config.Load(writeProject(t, files), catalog, config.Options{})
	require.False(t, diags.HasErrors(), "%v", diags)
	revision, err := graph.Encode(project.Graph)
	require.NoError(t, err)
	return string(revision)
}

func shuffled(r *rand.Rand, items ...string) []string {
	r.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// randomProject draws the meaning of a project from one seed, with funnels and cycles of
// records, and the order of its files, blocks, arguments and from lists from another.
func randomProject(meaningSeed, layoutSeed uint64) map[string]string {
	meaning, layout := rand.New(rand.NewPCG(meaningSeed, 0)), rand.New(rand.NewPCG(layoutSeed, 1))
	count := 2 + meaning.IntN(12)
	blocks := []string{
		`processor "source" "in" {}`,
		"processor \"tag\" \"p0\" {\nfrom = [in.success]\nreader = service.rows\n}",
	}
	for i := 1; i < count; i++ {
		from := []string{fmt.Sprintf("p%d.success", i-1), fmt.Sprintf("p%d.success", meaning.IntN(count))}
		from = shuffled(layout, slices.Compact(from)...)
		result := []string{"1", "'a'", "param.n", "local.l", "record.f0"}[meaning.IntN(5)]
		args := shuffled(layout, "from = ["+strings.Join(from, ", ")+"]", fmt.Sprintf("set = { f%d = %q }", meaning.IntN(4), result), "# a comment")
		blocks = append(blocks, fmt.Sprintf("processor \"shape\" \"p%d\" {\n%s\n}", i, strings.Join(args, "\n")))
	}
	blocks = append(blocks, fmt.Sprintf("processor \"store\" \"out\" {\nfrom = [p%d.success]\ndatabase = service.a\n}", count-1))
	files := map[string]string{}
	for _, block := range shuffled(layout,
		"flow \"f\" {\n"+strings.Join(shuffled(layout, blocks...), "\n")+"\n}",
		`parameter "n" { default = 1.5 }`,
		`locals { l = { z = param.n, a = 2 } }`,
		`service "csv" "rows" { fields = { f1 = "int", f0 = "float" } }`,
		"service \"db\" \"a\" {\nurl = secret(\"env:A\")\nfallback = service.b\n}",
		`service "db" "b" { url = "db:b" }`,
	) {
		files[fmt.Sprintf("%c.hcl", 'a'+layout.IntN(4))] += block + strings.Repeat("\n", 1+layout.IntN(3))
	}
	return files
}

func TestRevisionIgnoresOrderAndLayout(t *testing.T) {
	distinct := map[string]bool{}
	for seed := range uint64(40) {
		want := revisionOf(t, randomProject(seed, 0))
		distinct[want] = true
		for layoutSeed := range uint64(3) {
			require.Equal(t, want, revisionOf(t, randomProject(seed, 1+seed+layoutSeed)), "seed %d", seed)
		}
	}
	require.Greater(t, len(distinct), 30, "different projects give different revisions")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "flow \"f\" {\n  processor \"source\" \"in\" {\n    directory = <<-EOT\n      é\n      two\n    EOT\n    drop = [\"success\"]\n  }\n}\n"
	want := revisionOf(t, map[string]string{"main.hcl": clean})
	require.Contains(t, want, `"é\ntwo\n"`)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for name, saved := range map[string]string{
		"BOM": "\uFEFF" + clean, "CRLF": crlf, "UTF-16": utf16, "no last line ending": strings.TrimSpace(clean),
		"CR after a comment": strings.ReplaceAll("# note\n"+clean, "\n", "\r"),
	} {
		require.Equal(t, want, revisionOf(t, map[string]string{"main.hcl": saved}), name)

		formatted, reports := config.Format("main.hcl", []byte(saved))
		require.Empty(t, reports, name)
		require.Equal(t, name == "CRLF" || name == "UTF-16", strings.Contains(string(formatted), "\r\n"), name)
		require.Equal(t, want, revisionOf(t, map[string]string{"main.hcl": string(formatted)}), name)
	}

	_, diags := config.Load(writeProject(t, map[string]string{"main.hcl": strings.Replace(clean, "é", "\xe9", 1)}), catalog, config.Options{})
	require.ErrorContains(t, diags, "UTF-8")
	_, diags = config.Load(writeProject(t, map[string]string{"main.hcl": strings.Replace(clean, " ", "\u00a0", 1)}), catalog, config.Options{})
	require.ErrorContains(t, diags, "U+00A0")
	require.Equal(t, want, revisionOf(t, map[string]string{"MAIN.HCL": clean}))
}

func TestLinksDoNotLeaveTheProject(t *testing.T) {
	outside := writeProject(t, map[string]string{"key": "private"})
	dir := writeProject(t, map[string]string{"main.hcl": `locals { key = file("link") }`})
	if err := os.Symlink(filepath.Join(outside, "key"), filepath.Join(dir, "link")); err != nil {
		t.Skip("links cannot be made here:", err)
	}
	_, diags := config.Load(dir, catalog, config.Options{})
	require.ErrorContains(t, diags, "escapes")
}

var token = regexp.MustCompile(`"[^"\n]*"|[\w.]+`)

// TestSlipsNeverCrash swaps words of the scenarios. Whatever is still valid must decode on a node.
func TestSlipsNeverCrash(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	r, valid := rand.New(rand.NewPCG(1, 2)), 0
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		require.NoError(t, err)
		for range 40 {
			files := map[string]string{}
			for _, file := range archive.Files {
				text := string(file.Data)
				if !strings.Contains(file.Name, ".") || text == "" {
					continue
				}
				words := append(token.FindAllString(text, -1), "null", "[]", "{}", `""`, "[null]", "{ a = null }", "-1", "local", "param")
				files[file.Name] = token.ReplaceAllStringFunc(text, func(word string) string {
					if r.IntN(len(words)) == 0 {
						return words[r.IntN(len(words))]
					}
					return word
				})
			}
			project, diags := config.Validate(writeProject(t, files), catalog, config.Options{})
			for _, report := range project.Files.Reports(diags) {
				require.NotContains(t, report.Text(false), "panic", "%v", files)
			}
			if diags.HasErrors() || len(project.Unset) > 0 {
				continue
			}
			valid++
			for _, p := range project.Graph.Processors {
				spec, _ := catalog.Lookup(schema.KindProcessor, p.Type)
				_, err := spec.Decode(p.Properties, schema.Bindings{Scope: schema.ProcessorScope(p)})
				require.NoError(t, err, "%v", files)
			}
		}
	}
	require.Positive(t, valid)
}

// largeProjects returns about n processors as one chain, as instances that pair up, and as modules.
func largeProjects(n int) map[string]map[string]string {
	var chain strings.Builder
	for i := 1; i < n; i++ {
		fmt.Fprintf(&chain, "locals { l%[1]d = %[1]d }\nprocessor \"shape\" \"p%[1]d\" {\nfrom = [p%d.success]\nset = { v = \"record.v + local.l%[1]d\" }\n}\n", i, i-1)
	}
	keys := make([]string, n/2)
	for i := range keys {
		keys[i] = fmt.Sprintf("k%d = { n = %[1]d }", i)
	}
	sites := "locals { sites = { " + strings.Join(keys, ", ") + " } }\n"
	return map[string]map[string]string{
		"chain": {"main.hcl": fmt.Sprintf(`flow "f" {
			processor "source" "in" {}
			processor "tag" "p0" {
				from   = [in.success]
				reader = "jsonl"
			}
			processor "sink" "out" {
				from   = [p%d.success]
				writer = "csv"
			}
			%s}`, n-1, &chain)},
		"instances": {"main.hcl": sites + `flow "f" {
			processor "source" "in" { for_each = local.sites }
			processor "sink" "out" {
				for_each = local.sites
				from     = [in[each.key].success]
				path     = "${local.sites[each.key].n}/{{ each.value.n }}"
			}
		}`},
		"modules": {
			"main.hcl": sites + `flow "f" {
				processor "source" "in" { for_each = local.sites }
				module "m" {
					for_each   = local.sites
					source     = "./m"
					parameters = { n = each.value.n }
					inputs     = { in = [in[each.key].success] }
				}
			}`,
			"m/main.hcl": `parameter "n" { type = number }
				input "in" {}
				processor "sink" "out" {
					from = [input.in]
					path = "{{ param.n }}"
				}`,
		},
	}
}

// Allocations stand in for time, as they do not depend on the machine's load.
func TestWorkGrowsLinearly(t *testing.T) {
	allocations := func(files map[string]string) float64 {
		dir := writeProject(t, files)
		return testing.AllocsPerRun(1, func() {
			_, diags := config.Load(dir, catalog, config.Options{})
			require.Empty(t, diags)
		})
	}
	small := largeProjects(250)
	for shape, files := range largeProjects(1000) {
		require.Less(t, allocations(files), 4.5*allocations(small[shape]), shape)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		for shape, files := range largeProjects(n) {
			b.Run(fmt.Sprintf("%s/%d", shape, n), func(b *testing.B) {
				dir := writeProject(b, files)
				for b.Loop() {
					_, diags := config.Load(dir, catalog, config.Options{})
					require.Empty(b, diags)
				}
			})
		}
	}
}
