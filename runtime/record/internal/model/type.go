// Package model describes records as Avro and Parquet do: as a tree of exact types. It
// converts between cells and the values of such types, and derives a tree from records.
package model

import (
	"errors"
	"fmt"
	"time"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
)

const (
	// MaxDepth bounds the nesting of values in every format but JSON.
	MaxDepth = 100
	// MaxFields bounds the fields of a schema, at all its levels together.
	MaxFields = 16384
)

// ErrTooDeep refuses a value or a schema that is nested past MaxDepth.
var ErrTooDeep = fmt.Errorf("the nesting is past the limit of %d levels", MaxDepth)

// Kind is the sort of a Type. Queued records hold these numbers, so new kinds go at the end.
type Kind uint8

// The kinds. Those from List on hold other values.
const (
	Null Kind = iota
	Bool
	Int32
	Int64
	Float32
	Float64
	Decimal
	String
	Bytes
	Date
	Timestamp
	TimeOfDay
	UUID
	Enum
	Fixed
	List
	Map
	Record
	Union
)

var kinds = [...]struct {
	name string
	cell value.Type
}{
	Null: {"null", value.Any}, Bool: {"bool", value.TypeBool},
	Int32: {"32-bit int", value.TypeInt}, Int64: {"int", value.TypeInt},
	Float32: {"32-bit float", value.TypeFloat}, Float64: {"float", value.TypeFloat},
	Decimal: {"decimal", value.TypeDecimal}, String: {"string", value.TypeString}, Bytes: {"bytes", value.TypeBytes},
	Date: {"date", value.TypeDate}, Timestamp: {"timestamp", value.TypeTimestamp},
	TimeOfDay: {"time of day", value.TypeString}, UUID: {"UUID", value.TypeString}, Enum: {"enum", value.TypeString},
	Fixed: {"fixed", value.TypeBytes}, List: {"list", value.TypeList}, Map: {"map", value.TypeObject},
	Record: {"object", value.TypeObject}, Union: {"union", value.Any},
}

// Type is a node of a schema. One from an Avro schema may contain itself.
type Type struct {
	Kind      Kind `json:"k"`
	Precision int  `json:"p,omitempty"`
	Scale     int  `json:"s,omitempty"`
	// Size is the length of a Fixed, or of a Decimal that is stored as one.
	Size int `json:"-"`
	// Unit is what a Timestamp or a TimeOfDay counts.
	Unit time.Duration `json:"u,omitempty"`
	// Local marks a Timestamp that is a reading of the clock, in no zone.
	Local   bool     `json:"-"`
	Symbols []string `json:"-"`
	// Key is the type of a Map's keys, or nil for strings.
	Key      *Type   `json:"y,omitempty"`
	Item     *Type   `json:"i,omitempty"`
	Fields   []Field `json:"f,omitempty"`
	Branches []*Type `json:"-"`

	positions map[string]int
	// deepest marks where a derived type stops short of its values.
	deepest bool
}

// Field is a part of a Record.
type Field struct {
	Name    string   `json:"n"`
	Type    *Type    `json:"t"`
	Aliases []string `json:"-"`
	// Default stands in where a record lacks the field.
	Default record.Cell `json:"-"`
}

// SetFields gives a Record its fields.
func (t *Type) SetFields(fields []Field) {
	t.Fields, t.positions = fields, make(map[string]int, len(fields))
	for i, f := range fields {
		t.positions[f.Name] = i
	}
}

// Member returns the type of what an object of type t holds under a name, without its
// Null. It is nil if t is, or says nothing of that name.
func (t *Type) Member(name string) *Type {
	if t == nil {
		return nil
	}
	member := t.Item
	if at := position(t, name, 0); at >= 0 {
		member = t.Fields[at].Type
	} else if t.Kind != Map {
		return nil
	}
	member, _ = member.WithoutNull()
	return member
}

// CellType returns the type of the cells that hold values of t, or Any if that varies.
func (t *Type) CellType() value.Type {
	if t.Kind == Union {
		t, _ = t.WithoutNull()
	}
	return kinds[t.Kind].cell
}

// WithoutNull unwraps a Union of Null and one other type, and reports whether t allows nil.
func (t *Type) WithoutNull() (inner *Type, nullable bool) {
	inner, others := t, 0
	for _, branch := range t.Branches {
		if branch.Kind == Null {
			nullable = true
		} else {
			inner, others = branch, others+1
		}
	}
	if others != 1 {
		inner = t
	}
	return inner, nullable || t.Kind == Null
}

func (t *Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case Fixed:
		return fmt.Sprintf("%d bytes", t.Size)
	case Timestamp, TimeOfDay:
		return fmt.Sprintf("%s in steps of %s", kinds[t.Kind].name, t.Unit)
	case Union:
		if inner, _ := t.WithoutNull(); inner != t {
			return inner.String()
		}
		return fmt.Sprintf("one of %v", t.Branches)
	}
	return kinds[t.Kind].name
}

// Shape returns the shape of the records of a Record.
func (t *Type) Shape() *record.Shape {
	fields := make([]value.Field, len(t.Fields))
	budget := 4 * MaxFields
	for i, f := range t.Fields {
		fields[i] = value.Field{Name: f.Name, Type: f.Type.CellType(), Detail: detailOf(f.Type, &budget)}
	}
	return record.NewShape(fields, record.Origin{})
}

type fieldError struct {
	path string
	error
}

func (e fieldError) Error() string {
	return fmt.Sprintf("field %s: %v", value.Excerpt(e.path), e.error)
}
func (e fieldError) Unwrap() error { return e.error }

// InField says where in a record an error arose. Nested calls build a path.
func InField(name string, err error) error {
	if inner, ok := errors.AsType[fieldError](err); ok {
		return fieldError{name + "." + inner.path, inner.error}
	}
	return fieldError{name, err}
}
