package script

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/rows"
	"github.com/weir/weir/runtime/record"
)

func (r *run) transformRecords(s component.StepSession, f *component.FlowFile) error {
	outputs, maker, attributes := rows.NewOutputs(s), rows.Maker{Declared: r.Fields}, dictOf(f.Attrs)
	attributes.Freeze()
	// A call's records are made here first, so that one which fails takes the others back.
	var made record.Builder
	isEmpty := true
	for batch, err := range s.Records(f) {
		if isEmpty = false; err != nil {
			return err
		}
		for each := range batch.All() {
			made.Reset()
			route, err := r.transformRecord(each, attributes, func(object *value.Object) error { return maker.Add(&made, object, each.Line) })
			if err != nil && r.ctx.Err() != nil {
				return err
			} else if err != nil {
				s.Reject(f, each, err)
				continue
			}
			var result record.Record
			for results := made.Batch(); results.Shift(&result); {
				outputs.To(route).Append(&result)
			}
			if err := outputs.Drain(); err != nil {
				return err
			}
		}
	}
	if isEmpty {
		outputs.To(schema.Success)
	}
	return outputs.Send(f.Attrs)
}

func (r *run) transformRecord(in *record.Record, attributes *starlark.Dict, add func(*value.Object) error) (route string, err error) {
	kept := rows.Open(in)
	dict, given := starlark.NewDict(len(kept.Keys)), make([]original, len(kept.Keys))
	for i, name := range kept.Keys {
		if given[i].decoded, err = rows.Decoded(kept.Values[i]); err != nil {
			return "", fmt.Errorf("field %q: %w", name, err)
		}
		given[i].seen = toStarlark(given[i].decoded)
		_ = dict.SetKey(starlark.String(name), given[i].seen) // a new dict takes any text
	}
	result, err := r.call(dict, attributes)
	if err != nil {
		return "", err
	}
	var records starlark.Value = dict
	switch v := result.(type) {
	case *starlark.Dict, *starlark.List:
		result, records = starlark.None, v
	case starlark.Tuple:
		if len(v) == 2 {
			result, records = v[0], v[1]
		}
	}
	if route, err = r.routeOf(result); err != nil {
		return "", err
	}
	list, isList := records.(*starlark.List)
	if !isList {
		list = starlark.NewList([]starlark.Value{records})
	}
	c := new(converter)
	for i := 0; i < list.Len() && err == nil; i++ {
		var object *value.Object
		if object, err = c.recordOf(list.Index(i), in.Shape, kept, given); err == nil {
			err = add(object)
		}
	}
	return route, err
}

// original is a field of the incoming record, as weir and as the code had it.
type original struct {
	decoded any
	seen    starlark.Value
}

// recordOf keeps the cells that the code has left alone.
func (c *converter) recordOf(v starlark.Value, shape *record.Shape, kept *value.Object, given []original) (*value.Object, error) {
	dict, ok := v.(*starlark.Dict)
	if !ok {
		return nil, fmt.Errorf("a record is a dict, not a %s", v.Type())
	}
	object := &value.Object{Keys: make([]string, 0, dict.Len()), Values: make([]any, 0, dict.Len())}
	for key, field := range dict.Entries() {
		name, ok := key.(starlark.String)
		if !ok {
			return nil, errors.New("the name of a field is a string, not a " + key.Type())
		}
		var was original
		at := shape.Index(string(name))
		if at >= 0 {
			was = given[at]
		}
		switch was.seen.(type) {
		case starlark.String, starlark.Int, starlark.Float, starlark.Bool:
			if was.seen == field {
				object.Add(string(name), kept.Values[at])
				continue
			}
		}
		converted, err := c.fromStarlark(field, was.decoded, 0)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", name, err)
		}
		object.Add(string(name), converted)
	}
	return object, nil
}
