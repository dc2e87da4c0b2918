package merge

import (
	"slices"

	"github.com/weir/weir/runtime/component"
)

// commonAttributes finds the attributes on which FlowFiles agree.
type commonAttributes struct {
	parts   int
	firstID component.ID
	// attrs and agreed are the same attributes. Last is those of the latest part.
	attrs, last component.Attrs
	agreed      []attribute
}

type attribute struct{ name, value string }

func (c *commonAttributes) add(f *component.FlowFile) {
	switch c.parts++; {
	case c.parts == 1:
		c.firstID, c.attrs = f.ID, f.Attrs
		for name, value := range f.Attrs.All() {
			c.agreed = append(c.agreed, attribute{name, value})
		}
	case f.Attrs != c.last:
		c.agreed = slices.DeleteFunc(c.agreed, func(a attribute) bool {
			value, isSet := f.Attrs.Get(a.name)
			differs := !isSet || value != a.value
			if differs {
				c.attrs = c.attrs.Without(a.name)
			}
			return differs
		})
	}
	c.last = f.Attrs
}

func (c *commonAttributes) result() component.Attrs {
	if _, named := c.attrs.Get(component.AttrFilename); named {
		return c.attrs
	}
	return c.attrs.With(component.AttrFilename, c.firstID.String())
}
