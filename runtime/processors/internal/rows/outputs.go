// Package rows helps the Steps that make records: it collects them by relationship, builds
// them from values, and gives values their declared types.
package rows

import (
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// Outputs collects the records that a Step makes of one FlowFile, in bounded memory.
type Outputs struct {
	session component.StepSession
	outputs []*output
}

type output struct {
	relationship string
	builder      record.Builder
	content      component.ContentWriter
}

// NewOutputs starts on a FlowFile.
func NewOutputs(s component.StepSession) *Outputs { return &Outputs{session: s} }

// To returns where a relationship's records are added. From then on it gets a FlowFile, even an empty one.
func (o *Outputs) To(relationship string) *record.Builder {
	for _, out := range o.outputs {
		if out.relationship == relationship {
			return &out.builder
		}
	}
	out := &output{relationship: relationship, content: o.session.NewContent()}
	o.outputs = append(o.outputs, out)
	return &out.builder
}

// Drain empties the builders that are full. Call it after each record.
func (o *Outputs) Drain() error {
	for _, out := range o.outputs {
		if out.builder.Full() {
			if err := out.drain(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (out *output) drain() error {
	defer out.builder.Reset()
	return out.content.WriteRecords(out.builder.Batch())
}

// Send passes the records on as the engine does a RecordStep's: success continues the
// FlowFile, and any other relationship gets a child.
func (o *Outputs) Send(attrs component.Attrs) error {
	for _, out := range o.outputs {
		if err := out.drain(); err != nil {
			return err
		}
		content, err := out.content.Finish()
		if err != nil {
			return err
		}
		if out.relationship == schema.Success {
			o.session.Replace(out.relationship, attrs, content)
		} else if err := o.session.Fork(out.relationship, attrs, content); err != nil {
			return err
		}
	}
	return nil
}
