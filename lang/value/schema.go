package value

import "slices"

// Field is a named, typed part of a record.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Detail is what a format knew beyond Type, such as a decimal's scale or the types
	// inside an object. Writers take it as a hint, so whoever changes a value may keep it.
	Detail string `json:"-"`
}

// Schema is what the compiler knows about the records on a connection.
// The zero Schema knows nothing. Its methods return changed copies.
type Schema struct {
	Fields []Field `json:"fields,omitempty"`
	// Closed means that records have no other fields.
	Closed bool `json:"closed,omitempty"`
	// Declared means that the user listed fields, so a name beside them may be a typo.
	Declared bool `json:"declared,omitempty"`
	// Rest is the type of every field that is not listed: string for CSV.
	Rest Type `json:"rest,omitempty"`
}

// Lookup returns a field's type, and whether the field is listed.
func (s Schema) Lookup(name string) (Type, bool) {
	if i := s.index(name); i >= 0 {
		return s.Fields[i].Type, true
	}
	return s.Rest, false
}

// With adds a field, or changes its type.
func (s Schema) With(name string, t Type) Schema {
	s.Fields = slices.Clone(s.Fields)
	if i := s.index(name); i >= 0 {
		s.Fields[i].Type = t
	} else {
		s.Fields = append(s.Fields, Field{Name: name, Type: t})
	}
	return s
}

// Without removes a field.
func (s Schema) Without(name string) Schema {
	s.Fields = slices.DeleteFunc(slices.Clone(s.Fields), func(f Field) bool { return f.Name == name })
	return s
}

func (s Schema) index(name string) int {
	return slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
}
