package parquet

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record/internal/model"
)

// node is a value of the file's schema, with the wrappers of lists and maps taken out.
type node struct {
	name string
	// key is `"name":`.
	key []byte
	*model.Type
	// defined is the definition level from which the value is not null, and optional says that it can be.
	defined  uint8
	optional bool
	// repeats is the repetition level that continues a List or a Map, which has items from defined+1 on.
	repeats uint8
	// parts holds a Record's fields, a List's item, or a Map's key and value.
	parts []*node
	// The columns below the node are those from first up to end.
	first, end int
}

// leaf describes a column.
type leaf struct {
	*model.Type
	physical         format.Type
	width            int
	unsigned, halved bool
	path             []string
	maxDefinition    uint8
	maxRepetition    uint8
}

// tree is a file's schema.
type tree struct {
	elements []format.SchemaElement
	root     *node
	leaves   []*leaf
}

// element is a SchemaElement with its children.
type element struct {
	*format.SchemaElement
	children []*element
}

func (e *element) is(converted deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == converted
}

func (e *element) isRepeated() bool { return e.RepetitionType.V == format.Repeated }

func newTree(elements []format.SchemaElement) (*tree, error) {
	if len(elements) > 3*model.MaxFields {
		return nil, fmt.Errorf("the schema is past the limit of %d fields", model.MaxFields)
	}
	t, rest := &tree{elements: elements}, elements
	root, err := nest(&rest, 0)
	if err != nil {
		return nil, err
	}
	t.root, err = t.group(root, place{})
	return t, err
}

func nest(rest *[]format.SchemaElement, depth int) (*element, error) {
	switch {
	case len(*rest) == 0 || !utf8.ValidString((*rest)[0].Name):
		return nil, fmt.Errorf("%w: its schema is malformed", errDamaged)
	case depth > model.MaxDepth:
		return nil, model.ErrTooDeep
	}
	e := &element{SchemaElement: &(*rest)[0]}
	*rest = (*rest)[1:]
	for range e.NumChildren.V {
		child, err := nest(rest, depth+1)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, child)
	}
	return e, nil
}

// place is where an element stands: its path, and the levels at which it is there.
type place struct {
	path             []string
	defined, repeats uint8
}

func (p place) enter(e *element) place {
	p.path = append(p.path[:len(p.path):len(p.path)], e.Name)
	if e.RepetitionType.V != format.Required {
		p.defined++
	}
	if e.isRepeated() {
		p.repeats++
	}
	return p
}

// field reads a child of a group at a place. One that is repeated is a list.
func (t *tree) field(e *element, above place) (*node, error) {
	n, err := t.value(e, above.enter(e))
	if err != nil {
		return nil, err
	}
	if e.isRepeated() {
		n = collection(model.List, above, n)
	}
	n.name, n.key, n.optional = e.Name, model.AppendKey(nil, []byte(e.Name)), e.RepetitionType.V == format.Optional
	return n, nil
}

func collection(kind model.Kind, at place, parts ...*node) *node {
	last := parts[len(parts)-1]
	n := &node{Type: &model.Type{Kind: kind, Item: last.Type}, defined: at.defined, repeats: at.repeats + 1, parts: parts, first: parts[0].first, end: last.end}
	if kind == model.Map {
		n.Key = parts[0].Type
	}
	return n
}

func (t *tree) value(e *element, at place) (*node, error) {
	if len(e.children) == 0 {
		return t.column(e, at)
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	isList, isMap = isList || e.is(deprecated.List), isMap || e.is(deprecated.Map) || e.is(deprecated.MapKeyValue)
	inner := e.children[0]
	if !isList && !isMap || len(e.children) != 1 || !inner.isRepeated() {
		return t.group(e, at)
	}
	within := at.enter(inner)
	// The specification's rules for the lists of older writers, in which the repeated element is the item.
	isItem := len(inner.children) != 1 || inner.children[0].isRepeated() || inner.Name == "array" || inner.Name == e.Name+"_tuple"
	if isItem && (isList || len(inner.children) != 2) {
		item, err := t.value(inner, within)
		if err != nil {
			return nil, err
		}
		return collection(model.List, at, item), nil
	}
	entry, err := t.group(inner, within)
	switch {
	case err != nil:
		return nil, err
	case len(entry.parts) == 2:
		return collection(model.Map, at, entry.parts...), nil
	}
	return collection(model.List, at, entry.parts...), nil
}

func (t *tree) group(e *element, at place) (*node, error) {
	n := &node{Type: &model.Type{Kind: model.Record}, defined: at.defined, first: len(t.leaves)}
	fields, named := make([]model.Field, len(e.children)), map[string]bool{}
	for i, child := range e.children {
		if named[child.Name] {
			return nil, fmt.Errorf("the schema has two fields named %s", value.Excerpt(child.Name))
		}
		part, err := t.field(child, at)
		if err != nil {
			return nil, model.InField(child.Name, err)
		}
		n.parts, fields[i], named[child.Name] = append(n.parts, part), model.Field{Name: child.Name, Type: part.Type}, true
	}
	n.SetFields(fields)
	n.end = len(t.leaves)
	return n, nil
}

func (t *tree) column(e *element, at place) (*node, error) {
	l := &leaf{physical: e.Type.V, width: int(e.TypeLength.V), path: at.path, maxDefinition: at.defined, maxRepetition: at.repeats}
	if l.physical == format.Int96 {
		l.width = 12
	}
	if !e.Type.Valid || l.physical < format.Boolean || l.physical > format.FixedLenByteArray || l.physical == format.FixedLenByteArray && l.width <= 0 {
		return nil, fmt.Errorf("%w: a column has no valid type", errDamaged)
	}
	l.Type = l.typeOf(logicalType(e))
	if l.Kind == model.Decimal && (l.Scale < 0 || l.Scale > l.Precision || l.Precision > value.MaxDecimalDigits) {
		return nil, fmt.Errorf("the type %s is not valid, or is past the limit of %d digits", l.Type, value.MaxDecimalDigits)
	}
	t.leaves = append(t.leaves, l)
	return &node{Type: l.Type, defined: at.defined, first: len(t.leaves) - 1, end: len(t.leaves)}, nil
}

// logicalType also reads the converted types of older writers.
func logicalType(e *element) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: timeUnit(time.Millisecond)}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: timeUnit(time.Microsecond)}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: timeUnit(time.Millisecond)}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: timeUnit(time.Microsecond)}
	case deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 32}
	}
	return nil
}

func timeUnit(unit time.Duration) format.TimeUnit {
	switch unit {
	case time.Millisecond:
		return format.TimeUnit{Value: &format.MilliSeconds{}}
	case time.Microsecond:
		return format.TimeUnit{Value: &format.MicroSeconds{}}
	}
	return format.TimeUnit{Value: &format.NanoSeconds{}}
}

func durationOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	}
	return time.Nanosecond
}

var physicalKinds = [...]model.Kind{
	format.Boolean: model.Bool, format.Int32: model.Int32, format.Int64: model.Int64, format.Int96: model.Timestamp,
	format.Float: model.Float32, format.Double: model.Float64, format.ByteArray: model.Bytes, format.FixedLenByteArray: model.Bytes,
}

// typeOf passes over a logical type that it does not know, or that does not suit the physical one.
func (l *leaf) typeOf(logical format.LogicalTypeValue) *model.Type {
	t := &model.Type{Kind: physicalKinds[l.physical]}
	isInt, isBytes := t.Kind == model.Int32 || t.Kind == model.Int64, t.Kind == model.Bytes
	if t.Kind == model.Timestamp {
		t.Unit = time.Nanosecond
	}
	take := func(suits bool, instead model.Type) bool {
		if suits {
			*t = instead
		}
		return suits
	}
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		take(isBytes, model.Type{Kind: model.String})
	case *format.DecimalType:
		take(isInt || isBytes, model.Type{Kind: model.Decimal, Precision: int(logical.Precision), Scale: int(logical.Scale), Size: l.width})
	case *format.DateType:
		take(isInt, model.Type{Kind: model.Date})
	case *format.TimeType:
		take(isInt, model.Type{Kind: model.TimeOfDay, Unit: durationOf(logical.Unit)})
	case *format.TimestampType:
		take(isInt, model.Type{Kind: model.Timestamp, Unit: durationOf(logical.Unit), Local: !logical.IsAdjustedToUTC})
	case *format.UUIDType:
		take(l.physical == format.FixedLenByteArray && l.width == 16, model.Type{Kind: model.UUID})
	case *format.Float16Type:
		l.halved = take(l.physical == format.FixedLenByteArray && l.width == 2, model.Type{Kind: model.Float32})
	case *format.IntType:
		const uint64Digits = 20
		wide := !logical.IsSigned && logical.BitWidth >= 32
		l.unsigned = take(wide && t.Kind == model.Int64, model.Type{Kind: model.Decimal, Precision: uint64Digits}) ||
			take(wide && t.Kind == model.Int32, model.Type{Kind: model.Int64})
	}
	return t
}
