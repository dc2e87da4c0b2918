package fragment

import (
	"net/url"
	"strings"

	"github.com/weir/weir/runtime/component"
)

// AttrParent is a stack of the attributes that splits have overwritten, the latest first.
// Its levels are URL queries with a space between them.
const AttrParent = "fragment.parent"

// maxLevels keeps a cycle through a split from growing the stack without end.
const maxLevels = 8

var numbering = []string{AttrIdentifier, AttrIndex, AttrCount}

// remember adds a level with the numbering in attrs, and the names and values in also.
func remember(attrs component.Attrs, also []string) component.Attrs {
	outer, isNested := attrs.Get(AttrParent)
	if _, isPiece := attrs.Get(AttrIdentifier); !isPiece && !isNested && len(also) == 0 {
		return attrs
	}
	level := url.Values{}
	for _, name := range numbering {
		if value, isSet := attrs.Get(name); isSet {
			level.Set(name, value)
		}
	}
	for i := 0; i < len(also); i += 2 {
		level.Set(also[i], also[i+1])
	}
	levels := []string{level.Encode()}
	if isNested {
		levels = append(levels, strings.Split(outer, " ")...)
	}
	return attrs.With(AttrParent, strings.Join(levels[:min(len(levels), maxLevels)], " "))
}

// Rejoined turns the attributes that the pieces share into those of the whole, which may
// be a piece of an earlier split.
func Rejoined(attrs component.Attrs) component.Attrs {
	for _, name := range numbering {
		attrs = attrs.Without(name)
	}
	stack, _ := attrs.Get(AttrParent)
	latest, outer, isNested := strings.Cut(stack, " ")
	if attrs = attrs.Without(AttrParent); isNested {
		attrs = attrs.With(AttrParent, outer)
	}
	level, _ := url.ParseQuery(latest) // what cannot be read is not from a split
	for name := range level {
		if value := level.Get(name); value == "" {
			attrs = attrs.Without(name)
		} else {
			attrs = attrs.With(name, value)
		}
	}
	return attrs
}
