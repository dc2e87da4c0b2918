// Package steptest runs a Step on bytes in memory, for tests and benchmarks.
package steptest

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// Main runs a package's tests with a fixed seed. -rapid.seed=0 draws a new one.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// Step is a processor under test.
type Step struct {
	t    testing.TB
	step component.Step
}

// With is properties by name. A Map whose order matters is a json.RawMessage.
type With map[string]any

// Build makes a processor as the engine does.
func Build(t testing.TB, definition component.Definition, with With) (Step, error) {
	properties := graph.Properties{}
	for name, v := range with {
		encoded, err := json.Marshal(v)
		require.NoError(t, err)
		properties[name] = encoded
	}
	config, err := definition.Spec.Decode(properties, schema.Bindings{})
	if err != nil {
		return Step{}, err
	}
	built, err := definition.Build(config, component.Setup{})
	step, _ := built.(component.Step)
	return Step{t, step}, err
}

// New makes a processor whose properties are sound.
func New(t testing.TB, definition component.Definition, with With) Step {
	t.Helper()
	step, err := Build(t, definition, with)
	require.NoError(t, err)
	return step
}

// Refused requires that validation finds fault with the properties, in the given words.
func Refused(t testing.TB, definition component.Definition, with With, words string) {
	t.Helper()
	_, err := Build(t, definition, with)
	require.ErrorContains(t, err, words, "%v", with)
}

// Output is a FlowFile that left a step.
type Output struct {
	Relationship string
	Attrs        map[string]string
	Text         string
}

// Run processes a text with attributes, given as names and values in turn. It does so
// from memory and from a slow stream, and requires the same result of both.
func (s Step) Run(text string, attrs ...string) ([]Output, error) {
	s.t.Helper()
	outputs, err := s.run(component.Bytes([]byte(text)), attrs)
	streamed, streamErr := s.run(component.Stored(trickle(text), false), attrs)
	require.Equal(s.t, err == nil, streamErr == nil, "from memory: %v; from a stream: %v", err, streamErr)
	require.Equal(s.t, outputs, streamed)
	return outputs, err
}

func (s Step) run(content component.Content, attrs []string) (outputs []Output, err error) {
	f := &component.FlowFile{Content: content}
	for i := 0; i < len(attrs); i += 2 {
		f.Attrs = f.Attrs.With(attrs[i], attrs[i+1])
	}
	err = s.step.Process(&session{file: f, emit: func(relationship string, attrs component.Attrs, content component.Content) {
		text, err := io.ReadAll(content.Open())
		require.NoError(s.t, err)
		outputs = append(outputs, Output{relationship, attrs.Map(), string(text)})
	}}, f)
	if err != nil {
		return nil, err
	}
	return outputs, nil
}

// One requires that a text gives one FlowFile.
func (s Step) One(text string, attrs ...string) Output {
	s.t.Helper()
	outputs, err := s.Run(text, attrs...)
	require.NoError(s.t, err)
	require.Len(s.t, outputs, 1)
	return outputs[0]
}

// Pieces returns the texts that go to success.
func (s Step) Pieces(text string, attrs ...string) (texts []string) {
	s.t.Helper()
	outputs, err := s.Run(text, attrs...)
	require.NoError(s.t, err)
	for _, output := range outputs {
		if output.Relationship == schema.Success {
			texts = append(texts, output.Text)
		}
	}
	return texts
}

// Fails requires that a text goes to failure with the given words.
func (s Step) Fails(text, words string, attrs ...string) {
	s.t.Helper()
	_, err := s.Run(text, attrs...)
	require.ErrorContains(s.t, err, words)
}

// Bench times a processor on the texts that sample makes of 2 and of 20,000 items.
func Bench(b *testing.B, definition component.Definition, with With, sample func(items int) string) {
	step := New(b, definition, with).step
	for _, items := range []int{2, 20_000} {
		f := &component.FlowFile{Content: component.Bytes([]byte(sample(items)))}
		f.Attrs = f.Attrs.With(component.AttrFilename, "sample")
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			s := &session{file: f, emit: func(string, component.Attrs, component.Content) {}}
			b.SetBytes(f.Size())
			b.ReportAllocs()
			for b.Loop() {
				if err := step.Process(s, f); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// Repeated returns a sample: items between a head and a tail, in which # is their number.
func Repeated(head, item, between, tail string) func(int) string {
	return func(n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i*7919))
		}
		return head + strings.Join(items, between) + tail
	}
}

// UTF16 spells a text in little-endian UTF-16.
func UTF16(text string) string {
	var spelled []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		spelled = append(spelled, byte(unit), byte(unit>>8))
	}
	return string(spelled)
}

// trickle is content that comes in short reads, so that one ends at every kind of place.
type trickle string

func (c trickle) Size() int64     { return int64(len(c)) }
func (c trickle) Open() io.Reader { return shortReads{strings.NewReader(string(c)), 1 + len(c)/200} }

type shortReads struct {
	*strings.Reader
	most int
}

func (r shortReads) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), r.most)]) }

type session struct {
	component.Input
	file *component.FlowFile
	env  expression.Env
	emit func(string, component.Attrs, component.Content)
}

func (s *session) Env(f *component.FlowFile, _ *record.Record) *expression.Env {
	s.env.FlowFile = f
	return &s.env
}

func (s *session) NewContent() component.ContentWriter { return &writer{} }

func (s *session) Send(relationship string, attrs component.Attrs) {
	s.emit(relationship, attrs, s.file.Content)
}

func (s *session) Replace(relationship string, attrs component.Attrs, content component.Content) {
	s.emit(relationship, attrs, content)
}

func (s *session) Fork(relationship string, attrs component.Attrs, content component.Content) error {
	s.emit(relationship, attrs, content)
	return nil
}

type writer struct{ written bytes.Buffer }

func (w *writer) Write(p []byte) (int, error)     { return w.written.Write(p) }
func (w *writer) WriteRecords(record.Batch) error { return errors.ErrUnsupported }

func (w *writer) Finish() (component.Content, error) {
	defer w.written.Reset()
	return component.Bytes(bytes.Clone(w.written.Bytes())), nil
}
