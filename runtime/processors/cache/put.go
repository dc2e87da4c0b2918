package cache

import (
	"bytes"
	"fmt"
	"io"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
)

// PutDefinition declares put_cache.
func PutDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "put_cache",
		Role:    schema.Transform,
		Summary: "Stores each FlowFile's content, or an expression's value, in a cache.",
		Doc:     "Records are stored as lines of JSON, unless there is a `writer`.",
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "The FlowFiles, once the cache has an entry for their key."},
			{Name: schema.Failure, Doc: "FlowFiles without a key, or with a value of more than 256 KiB."},
		},
		Example:     lookupExample,
		ExampleTest: lookupExampleTest,
	}, func(c *put, _ component.Setup) (component.Holder, error) { return c, nil })
}

type put struct {
	Cache   schema.Service[component.Cache] `weir:"cache,required" service:"cache" doc:"Where the entries go."`
	Key     *expression.Expr                `weir:"key,required" doc:"The entry's key. Nil is a failure."`
	Value   *expression.Expr                `weir:"value" doc:"What to store instead of the content. Nil deletes the entry."`
	Replace bool                            `weir:"replace" default:"true" doc:"Whether an entry that is there is replaced."`
}

var errValueTooLarge = fmt.Errorf("the value has more than %d KiB, the limit for a cache", component.MaxCacheValueBytes>>10)

func (c *put) Work(s component.HolderSession, batch []*component.FlowFile) error {
	values := make([][]byte, 0, len(batch))
	files, keys := withKeys(s, batch, func(f *component.FlowFile) (string, error) {
		key, err := component.EvalKey(c.Key, s.Env(f, nil))
		if err != nil {
			return "", err
		}
		data, err := c.valueOf(s, f)
		if err == nil {
			values = append(values, data)
		}
		return key, err
	})
	err := s.Update(c.Cache.Instance, keys, func(i int, old []byte) ([]byte, bool) { return values[i], c.Replace || old == nil })
	if err != nil {
		return err
	}
	for _, f := range files {
		s.Send(f, schema.Success, f.Attrs)
	}
	return nil
}

func (c *put) valueOf(in component.Input, f *component.FlowFile) (data []byte, err error) {
	if c.Value == nil {
		if f.Size() > component.MaxCacheValueBytes {
			return nil, errValueTooLarge
		}
		content := bytes.NewBuffer(make([]byte, 0, f.Size()))
		err = writeContent(content, in, f)
		data = content.Bytes()
	} else {
		var result any
		if result, err = c.Value.Eval(in.Env(f, nil)); err == nil && result != nil {
			data, err = value.AppendText([]byte{}, result)
		}
		if err != nil {
			err = fmt.Errorf("value: %w", err)
		}
	}
	if len(data) > component.MaxCacheValueBytes {
		return nil, errValueTooLarge
	}
	return data, err
}

// writeContent writes records as lines of JSON, which leaves out where they were read.
func writeContent(to io.Writer, in component.Input, f *component.FlowFile) error {
	if !f.Content.IsRecords() {
		_, err := io.Copy(to, f.Content.Open())
		return err
	}
	var lines []byte
	for batch, err := range in.Records(f) {
		lines = lines[:0]
		for r := range batch.All() {
			lines = append(r.AppendJSON(lines), '\n')
		}
		if err == nil {
			_, err = to.Write(lines)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
