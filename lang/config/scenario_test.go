package config_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scenarios")

// TestScenarios compiles the project in each archive. A section named "load" or "validate",
// with env=NAME and NAME=VALUE after it, holds the diagnostics and the graph that this gives.
func TestScenarios(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			require.NoError(t, err)
			files, dir := map[string]string{}, ""
			for i, section := range archive.Files {
				words := strings.Fields(section.Name)
				if words[0] != "load" && words[0] != "validate" {
					files[section.Name] = string(section.Data)
					continue
				}
				dir = writeProject(t, files)
				got := strings.ReplaceAll(outcome(t, dir, words), dir+string(filepath.Separator), "")
				if archive.Files[i].Data = []byte(got); !*update {
					require.Equal(t, string(section.Data), got, section.Name)
				}
			}
			require.NotEmpty(t, dir, "the scenario checks nothing")
			if *update {
				require.NoError(t, os.WriteFile(name, txtar.Format(archive), 0o644))
			}
		})
	}
}

func writeProject(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func outcome(t *testing.T, dir string, words []string) string {
	opts := config.Options{Params: map[string]string{}}
	for _, word := range words[1:] {
		if name, text, _ := strings.Cut(word, "="); name == "env" {
			opts.Environment = text
		} else if name == "inline" {
			opts.InlineSensitive = true
		} else {
			opts.Params[name] = text
		}
	}
	compile := config.Load
	if words[0] == "validate" {
		compile = config.Validate
	}
	project, diags := compile(dir, catalog, opts)
	require.Equal(t, diags.HasErrors(), project.Graph == nil)

	var out strings.Builder
	for _, report := range project.Files.Reports(diags) {
		// Wrapping would depend on the length of dir.
		report.Detail = strings.ReplaceAll(report.Detail, dir+string(filepath.Separator), "")
		out.WriteString(report.Text(false))
	}
	switch {
	case project.Graph == nil:
	case words[0] == "validate":
		fmt.Fprintln(&out, "valid; unset:", project.Unset)
	default:
		summarize(t, &out, project)
	}
	return out.String()
}

// summarize prints what differs from the defaults, after a trip through a revision and
// the decoding that a node does.
func summarize(t *testing.T, out *strings.Builder, project *config.Project) {
	revision, err := graph.Encode(project.Graph)
	require.NoError(t, err)
	g, err := graph.Decode(revision)
	require.NoError(t, err)
	show := func(name string, v, usual any) {
		if text := compact(t, v); text != compact(t, usual) {
			fmt.Fprintf(out, "  %s %s\n", name, text)
		}
	}
	fmt.Fprintln(out, "project", g.Project)
	show("environment", project.Environment, nil)
	show("secrets", project.Secrets, map[string]string{})
	for _, p := range g.Parameters {
		show("parameter", p, nil)
	}
	show("moved", g.Moved, nil)
	show("removed", g.Removed, nil)
	for _, s := range g.Services {
		fmt.Fprintln(out, s.Type, s.Address)
		show("properties", s.Properties, nil)
	}
	for _, p := range g.Processors {
		spec, _ := catalog.Lookup(schema.KindProcessor, p.Type)
		_, err := spec.Decode(p.Properties, schema.Bindings{Scope: schema.ProcessorScope(p)})
		require.NoError(t, err)
		fmt.Fprintf(out, "%s %s ->", p.Type, p.Address)
		for _, output := range p.Outputs {
			fmt.Fprintf(out, " %s:%s%s", output.Name, output.Carries, map[bool]string{true: ":dropped"}[output.Dropped])
		}
		fmt.Fprintln(out)
		for _, from := range p.From {
			fmt.Fprintf(out, "  from %s.%s\n", from.Processor, from.Relationship)
		}
		var fields, usual map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(compact(t, p)), &fields))
		require.NoError(t, json.Unmarshal([]byte(compact(t, graph.Processor{
			Queue: graph.DefaultQueue, Retry: graph.DefaultRetry, Enabled: true,
			RunOn: spec.DefaultRunOn(), Schedule: graph.Schedule{Every: spec.Every},
		})), &usual))
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if !slices.Contains([]string{"address", "type", "from", "outputs"}, name) {
				show(name, fields[name], usual[name])
			}
		}
	}
}

func compact(t *testing.T, v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	require.NoError(t, encoder.Encode(v))
	return strings.TrimSpace(out.String())
}
