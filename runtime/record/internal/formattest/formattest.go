// Package formattest drives a record.Format from tests.
package formattest

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/input"
)

// Build validates a config and makes its format.
func Build(t require.TestingT, definition component.Definition, config schema.Validator) record.Format {
	require.Empty(t, config.Validate(schema.Surroundings{}))
	format, err := definition.Build(config, component.Setup{})
	require.NoError(t, err)
	return format.(record.Format)
}

// Fields reads declarations such as "id:int when:date".
func Fields(declarations string) (fields schema.Map[value.Type]) {
	for declaration := range strings.FieldsSeq(declarations) {
		name, typeName, _ := strings.Cut(declaration, ":")
		field := schema.Entry[value.Type]{Key: name}
		if err := field.Value.UnmarshalText([]byte(typeName)); err != nil {
			panic(err)
		}
		fields = append(fields, field)
	}
	return fields
}

// Result is all that a reader made of a text.
type Result struct {
	// Records holds each record as JSON, Sources as its AppendSource has it.
	Records, Sources []string
	Lines            []int
	Unreadable       []record.Unreadable
	Err              error
}

// Read reads a text to its end.
func Read(format record.Format, text string) Result { return ReadFrom(format, strings.NewReader(text)) }

// ReadFrom reads a source to its end.
func ReadFrom(format record.Format, source io.Reader) (result Result) {
	reader := format.NewReader(source)
	defer reader.Close()
	for {
		batch, unreadable, err := reader.Read()
		if err != nil {
			if !input.Ended(err) {
				result.Err = err
			}
			return result
		}
		for r := range batch.All() {
			result.Records = append(result.Records, string(r.AppendJSON(nil)))
			result.Sources = append(result.Sources, string(r.AppendSource(nil)))
			result.Lines = append(result.Lines, r.Line)
		}
		result.Unreadable = append(result.Unreadable, unreadable...)
	}
}

// Clean requires that everything was read, and returns the records.
func (r Result) Clean(t require.TestingT) []string {
	require.NoError(t, r.Err)
	for _, u := range r.Unreadable {
		require.NoError(t, u.Err, "line %d", u.Line)
	}
	return r.Records
}

// Batch makes records of JSON objects.
func Batch(t require.TestingT, objects ...string) record.Batch {
	parsed := make([]*value.Object, len(objects))
	for i, text := range objects {
		v, err := value.ParseJSON(text)
		require.NoError(t, err)
		parsed[i] = v.(*value.Object)
	}
	return BatchOf(t, parsed...)
}

// Write encodes a batch as one document, and returns the errors of the encoder beside it.
func Write(format record.Format, existing io.Reader, batch record.Batch) (string, error) {
	encoder, err := format.NewEncoder(record.Target{Records: batch.All(), Existing: existing})
	if err != nil {
		return "", err
	}
	var out []byte
	var errs []error
	for r := range batch.All() {
		out, err = encoder.Encode(out, r)
		errs = append(errs, err)
	}
	out, err = encoder.Finish(out)
	return string(out), errors.Join(append(errs, err)...)
}

// Drain reads a text without keeping anything, and returns the number of its records.
func Drain(format record.Format, source io.Reader) (records int) {
	reader := format.NewReader(source)
	defer reader.Close()
	for {
		batch, _, err := reader.Read()
		if err != nil {
			return records
		}
		records += batch.Len()
	}
}

// BenchmarkRead reports the time that a record of text takes.
func BenchmarkRead(b *testing.B, format record.Format, text []byte, records int) {
	b.ReportAllocs()
	var source bytes.Reader
	for b.Loop() {
		source.Reset(text)
		if got := Drain(format, &source); got != records {
			b.Fatalf("read %d of %d records", got, records)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
}
