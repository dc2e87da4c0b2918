// Package split holds the processors that cut one FlowFile into many.
package split

import (
	"strconv"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

const (
	attrIdentifier = "fragment.identifier"
	attrIndex      = "fragment.index"
	attrCount      = "fragment.count"
)

var fragmentAttributes = []schema.Attribute{
	{Name: attrIdentifier, Doc: "The id of the FlowFile that was split."},
	{Name: attrIndex, Doc: "The piece's position, from 1."},
	{Name: attrCount, Doc: "The number of pieces. Only the last piece has it, as a split does not read ahead."},
}

// fragments numbers the pieces of one FlowFile. It holds each back until the next,
// since only then is it known not to be the last.
type fragments struct {
	session component.StepSession
	shared  component.Attrs
	count   int
	attrs   component.Attrs
	content component.Content
}

func newFragments(s component.StepSession, f *component.FlowFile) fragments {
	return fragments{session: s, shared: f.Attrs.Without(attrCount).With(attrIdentifier, f.ID.String())}
}

// add takes the next piece, whose attributes are made from shared.
func (p *fragments) add(attrs component.Attrs, content component.Content) error {
	if p.count > 0 {
		if err := p.session.Fork(schema.Success, p.attrs, p.content); err != nil {
			return err
		}
	}
	p.count++
	p.attrs, p.content = attrs.With(attrIndex, strconv.Itoa(p.count)), content
	return nil
}

// finish sends the last piece, and then the original.
func (p *fragments) finish(f *component.FlowFile) error {
	if p.count > 0 {
		if err := p.session.Fork(schema.Success, p.attrs.With(attrCount, strconv.Itoa(p.count)), p.content); err != nil {
			return err
		}
	}
	p.session.Send(schema.Original, f.Attrs)
	return nil
}
