package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
)

// FuzzLoad wants either diagnostics that can be shown, or a graph that survives as a revision.
func FuzzLoad(f *testing.F) {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(f, err)
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		require.NoError(f, err)
		for _, section := range archive.Files {
			if strings.HasSuffix(section.Name, ".hcl") {
				f.Add(string(section.Data))
			}
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		project, diags := config.Load(writeProject(t, map[string]string{"main.hcl": source}), catalog, config.Options{})
		for _, report := range project.Files.Reports(diags) {
			require.NotEmpty(t, report.Text(false))
		}
		if !diags.HasErrors() {
			revision, err := graph.Encode(project.Graph)
			require.NoError(t, err)
			_, err = graph.Decode(revision)
			require.NoError(t, err)
		}
	})
}
