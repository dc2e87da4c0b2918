package parquet

import (
	"errors"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/runtime/record/internal/model"
)

// abilities keeps a decimal within the 76 digits that Arrow reads.
var abilities = model.Abilities{KeyTypes: true, MaxDigits: 38}

// describe returns the file schema for a Record, or says why Parquet has none.
func describe(root *model.Type) (*tree, error) {
	d := describer{elements: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(root.Fields)))}}}
	if err := d.fields(root, 0); err != nil {
		return nil, err
	}
	return newTree(d.elements)
}

type describer struct{ elements []format.SchemaElement }

func (d *describer) fields(t *model.Type, depth int) error {
	for _, f := range t.Fields {
		if err := d.add(f.Name, f.Type, depth+1); err != nil {
			return model.InField(f.Name, err)
		}
	}
	return nil
}

func (d *describer) add(name string, t *model.Type, depth int) error {
	t, optional := t.WithoutNull()
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(format.Required)}
	if optional {
		e.RepetitionType.V = format.Optional
	}
	group := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType, inner string, parts int32) {
		e.NumChildren, e.LogicalType.Value, e.ConvertedType = thrift.New[int32](1), logical, thrift.New(converted)
		d.elements = append(d.elements, e, format.SchemaElement{Name: inner, RepetitionType: thrift.New(format.Repeated), NumChildren: thrift.New(parts)})
	}
	switch {
	case depth > model.MaxDepth:
		return model.ErrTooDeep
	case len(d.elements) > 3*model.MaxFields:
		return fmt.Errorf("the schema is past the limit of %d fields", model.MaxFields)
	case t.Kind == model.Union:
		return fmt.Errorf("a Parquet column has one type, and this is %s", t)
	case t.Kind == model.Record && len(t.Fields) == 0:
		return errors.New("a Parquet group needs a field")
	case t.Kind == model.Record:
		e.NumChildren = thrift.New(int32(len(t.Fields)))
		d.elements = append(d.elements, e)
		return d.fields(t, depth)
	case t.Kind == model.List:
		group(&format.ListType{}, deprecated.List, "list", 1)
		return d.add("element", t.Item, depth+2)
	case t.Kind == model.Map:
		group(&format.MapType{}, deprecated.Map, "key_value", 2)
		key := t.Key
		if key == nil || key.Kind >= model.List {
			key = &model.Type{Kind: model.String}
		}
		return errors.Join(d.add("key", key, depth+2), d.add("value", t.Item, depth+2))
	}
	describeScalar(&e, t)
	d.elements = append(d.elements, e)
	return nil
}

// describeScalar sets the converted type too, for older readers.
func describeScalar(e *format.SchemaElement, t *model.Type) {
	set := func(physical format.Type, logical format.LogicalTypeValue, converted ...deprecated.ConvertedType) {
		e.Type, e.LogicalType.Value = thrift.New(physical), logical
		if len(converted) > 0 {
			e.ConvertedType = thrift.New(converted[0])
		}
	}
	switch t.Kind {
	case model.Bool:
		set(format.Boolean, nil)
	case model.Int32:
		set(format.Int32, nil)
	case model.Int64:
		set(format.Int64, nil)
	case model.Float32:
		set(format.Float, nil)
	case model.Float64:
		set(format.Double, nil)
	case model.Bytes:
		set(format.ByteArray, nil)
	case model.Fixed:
		set(format.FixedLenByteArray, nil)
		e.TypeLength = thrift.New(int32(t.Size))
	case model.UUID:
		set(format.FixedLenByteArray, &format.UUIDType{})
		e.TypeLength = thrift.New[int32](16)
	case model.Date:
		set(format.Int32, &format.DateType{}, deprecated.Date)
	case model.Decimal:
		set(format.Int64, &format.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}, deprecated.Decimal)
		e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
		if t.Precision > model.Int64Digits {
			e.Type.V, e.TypeLength = format.FixedLenByteArray, thrift.New(int32(model.DecimalBytes(t.Precision)))
		}
	case model.TimeOfDay:
		if set(format.Int64, &format.TimeType{Unit: timeUnit(t.Unit)}); t.Unit == time.Millisecond {
			e.Type.V = format.Int32
		}
	case model.Timestamp:
		set(format.Int64, &format.TimestampType{IsAdjustedToUTC: !t.Local, Unit: timeUnit(t.Unit)})
		if !t.Local && t.Unit == time.Millisecond {
			e.ConvertedType = thrift.New(deprecated.TimestampMillis)
		} else if !t.Local && t.Unit == time.Microsecond {
			e.ConvertedType = thrift.New(deprecated.TimestampMicros)
		}
	default:
		set(format.ByteArray, &format.StringType{}, deprecated.UTF8)
	}
}
