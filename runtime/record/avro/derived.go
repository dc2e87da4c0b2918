package avro

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record/internal/model"
)

var (
	abilities = model.Abilities{Unions: true, MaxDigits: value.MaxDecimalDigits / 2, CheckName: checkName}

	errName = errors.New("an Avro name has only the letters A to Z, digits and _, and starts with no digit; rename the field with update_record")
)

func checkName(name string) error {
	for i, c := range []byte(name) {
		if c != '_' && c|0x20-'a' >= 26 && (i == 0 || c-'0' > 9) {
			return errName
		}
	}
	if name == "" {
		return errName
	}
	return nil
}

type schemaNode struct {
	Type        string `json:"type"`
	Name        string `json:"name,omitempty"`
	LogicalType string `json:"logicalType,omitempty"`
	Precision   int    `json:"precision,omitempty"`
	Scale       *int   `json:"scale,omitempty"`
	Items       any    `json:"items,omitempty"`
	Values      any    `json:"values,omitempty"`
	Fields      any    `json:"fields,omitempty"`
}

type schemaField struct {
	Name    string `json:"name"`
	Type    any    `json:"type"`
	Default any    `json:"default"`
}

// spell returns the Avro schema of a derived type.
func spell(t *model.Type) string {
	text, _ := json.Marshal(new(speller).node(t)) // a derived type has no cycles
	return string(text)
}

// speller counts the named types, as each needs a name of its own.
type speller struct{ named int }

func (s *speller) name(stem string) string {
	if s.named++; s.named == 1 {
		return stem
	}
	return stem + strconv.Itoa(s.named)
}

func (s *speller) node(t *model.Type) any {
	switch t.Kind {
	case model.Union:
		return s.union(t)
	case model.List:
		return schemaNode{Type: "array", Items: s.node(t.Item)}
	case model.Map:
		return schemaNode{Type: "map", Values: s.node(t.Item)}
	case model.Record:
		name, fields := s.name("Record"), make([]schemaField, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = schemaField{Name: f.Name, Type: s.node(f.Type)}
		}
		return schemaNode{Type: "record", Name: name, Fields: fields}
	case model.Decimal:
		if t.Size > 0 {
			return map[string]any{
				"type": "fixed", "name": s.name("Decimal"), "size": t.Size,
				"logicalType": "decimal", "precision": t.Precision, "scale": t.Scale,
			}
		}
		return schemaNode{Type: "bytes", LogicalType: "decimal", Precision: t.Precision, Scale: &t.Scale}
	case model.TimeOfDay:
		if _, logical := model.AvroType(t); logical == "" {
			*t = model.Type{Kind: model.String} // Avro has none in nanoseconds
		}
	}
	underlying, logical := model.AvroType(t)
	if logical == "" {
		return underlying
	}
	return schemaNode{Type: underlying, LogicalType: logical}
}

// union keeps to Avro's rule that no two branches have the same underlying type: ints
// give way to timestamps by becoming decimals, and decimals to bytes by being fixed.
func (s *speller) union(t *model.Type) []any {
	has := map[model.Kind]bool{}
	for _, branch := range t.Branches {
		has[branch.Kind] = true
	}
	nodes := make([]any, len(t.Branches))
	for i, branch := range t.Branches {
		if branch.Kind == model.Int64 && has[model.Timestamp] {
			*branch = model.Type{Kind: model.Decimal, Precision: model.Int64Digits + 1}
		}
		if branch.Kind == model.Decimal && has[model.Bytes] {
			branch.Size = model.DecimalBytes(branch.Precision)
		}
		nodes[i] = s.node(branch)
	}
	return nodes
}
