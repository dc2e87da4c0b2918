package processortest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// File makes a FlowFile of bytes.
func File(filename, content string) *component.FlowFile {
	return &component.FlowFile{
		Attrs:   component.Attrs{}.With(component.AttrFilename, filename),
		Content: component.Bytes([]byte(content)),
	}
}

// Records makes a FlowFile of records from JSON objects. A field that is in types
// is declared, and written as a string in its canonical spelling.
func Records(t testing.TB, filename string, types map[string]value.Type, objects ...string) *component.FlowFile {
	var records record.Builder
	for line, text := range objects {
		parsed, err := value.ParseJSON(text)
		require.NoError(t, err)
		object := parsed.(*value.Object)
		var fields []value.Field
		for _, name := range object.Keys {
			fields = append(fields, value.Field{Name: name, Type: types[name]})
		}
		records.Begin(record.NewShape(fields, record.Origin{}), line+1)
		for i, v := range object.Values {
			if spelled, ok := v.(string); ok && fields[i].Type != value.Any {
				records.Add(fields[i].Type, []byte(spelled))
			} else {
				require.NoError(t, records.AddValue(v))
			}
		}
		records.End(nil)
	}
	f := File(filename, "")
	f.Content = component.Records(records.Batch())
	return f
}
