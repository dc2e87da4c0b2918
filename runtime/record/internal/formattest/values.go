package formattest

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
)

// With holds the properties of a service.
type With map[string]any

// Config decodes properties as a node does, with the defaults of the others.
func Config(t require.TestingT, definition component.Definition, with With) schema.Validator {
	properties := graph.Properties{}
	for name, v := range with {
		if declarations, ok := v.(string); ok && name == "fields" {
			var pairs []string
			for _, field := range Fields(declarations) {
				pairs = append(pairs, `"`+field.Key+`":"`+field.Value.String()+`"`)
			}
			v = json.RawMessage("{" + strings.Join(pairs, ",") + "}")
		}
		encoded, err := json.Marshal(v)
		require.NoError(t, err)
		properties[name] = encoded
	}
	config, err := definition.Spec.Decode(properties, schema.Bindings{})
	require.NoError(t, err)
	return config.(schema.Validator)
}

// New makes a format of its properties.
func New(t require.TestingT, definition component.Definition, with With) record.Format {
	return Build(t, definition, Config(t, definition, with))
}

// Problems returns what validation says of some properties.
func Problems(t require.TestingT, definition component.Definition, with With) (all string) {
	for _, problem := range Config(t, definition, with).Validate(schema.Surroundings{}) {
		all += problem.Property + ": " + problem.Detail + "\n"
	}
	return all
}

// BatchOf makes records of objects, whose values keep their types.
func BatchOf(t require.TestingT, objects ...*value.Object) record.Batch {
	var builder record.Builder
	for _, object := range objects {
		var fields []value.Field
		for _, key := range object.Keys {
			fields = append(fields, value.Field{Name: key})
		}
		builder.Begin(record.NewShape(fields, record.Origin{}), 0)
		for _, v := range object.Values {
			require.NoError(t, builder.AddValue(v))
		}
		builder.End(nil)
	}
	return builder.Batch()
}

// ReadBatch requires that a text reads cleanly, and returns its records as a queue would give them back.
func ReadBatch(t require.TestingT, format record.Format, text string) record.Batch {
	reader := format.NewReader(strings.NewReader(text))
	defer reader.Close()
	var all record.Builder
	for {
		batch, unreadable, err := reader.Read()
		if input.Ended(err) {
			batch, _, err = new(record.Unpacker).Read(new(record.Packer).Append(nil, all.Batch()))
			require.NoError(t, err)
			return batch
		}
		Result{Unreadable: unreadable, Err: err}.Clean(t)
		for r := range batch.All() {
			all.Append(r)
		}
	}
}

// MustWrite requires that every record is written.
func MustWrite(t require.TestingT, format record.Format, batch record.Batch) string {
	text, err := Write(format, nil, batch)
	require.NoError(t, err)
	return text
}

// Shared returns the files that match a pattern below the formats folder of the public test data.
func Shared(t testing.TB, pattern string) []string {
	shared := cmp.Or(os.Getenv("WEIR_SHARED"), "../shared")
	if !filepath.IsAbs(shared) {
		_, here, _, _ := runtime.Caller(0)
		shared = filepath.Join(filepath.Dir(here), "../../../..", shared)
	}
	paths, err := filepath.Glob(filepath.Join(shared, "formats", pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "%s has no formats/%s; set WEIR_SHARED to the folder above formats", shared, pattern)
	return paths
}

// File returns a file's content.
func File(t require.TestingT, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// RequireRecords requires that a text reads as some records, and the source of each as that record again.
func RequireRecords(t require.TestingT, format record.Format, text string, want ...string) {
	result := Read(format, text)
	require.Equal(t, want, result.Clean(t))
	for i, source := range result.Sources {
		require.Equal(t, want[i:i+1], Read(format, source).Clean(t), "source %q", source)
	}
}
