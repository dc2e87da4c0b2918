package main

import (
	"fmt"
	"strings"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

func maskCardsDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "mask_cards",
		Role:    schema.Transform,
		Takes:   graph.Records,
		Summary: "Hides all but the last digits of a card number.",
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "The masked records."},
			{Name: schema.Failure, Doc: "Each record whose field is not text."},
		},
	}, func(c *maskConfig, _ component.Setup) (component.RecordStep, error) {
		return &masker{c, &record.Edit{Set: []value.Field{{Name: c.Field, Type: value.TypeString}}}}, nil
	})
}

// The tags give decoding, validation and weir describe.
type maskConfig struct {
	Field string `weir:"field,required" doc:"The field that holds the number."`
	Keep  int    `weir:"keep" default:"4" min:"0" doc:"How many characters stay readable."`
}

// OutputFields lets weir validate check the expressions downstream.
func (c *maskConfig) OutputFields(in value.Schema) value.Schema {
	return in.With(c.Field, value.TypeString)
}

type masker struct {
	*maskConfig
	edit *record.Edit
}

func (*masker) Expressions() []*expression.Expr { return nil }

// ProcessRecord runs on several goroutines. An error sends this one record to failure.
func (m *masker) ProcessRecord(_ *expression.Env, r *record.Record, out component.RecordOutputs) error {
	text, isText := r.Text(m.Field)
	if !isText {
		return fmt.Errorf("the field %q is missing, or not text", m.Field)
	}
	number := []rune(string(text))
	hidden := max(len(number)-m.Keep, 0)
	return m.edit.Apply(out.To(schema.Success), r, []any{strings.Repeat("*", hidden) + string(number[hidden:])})
}
