package stored

import (
	"iter"

	"github.com/weir/weir/runtime/component"
)

// Pieces cuts stored content at its blocks, so that a reader can go on past a damaged one.
func Pieces(c *component.Content) iter.Seq[*component.Content] {
	return func(yield func(*component.Content) bool) {
		_, _, external := c.Parts()
		whole, isStored := external.(*blocks)
		if !isStored {
			yield(c)
			return
		}
		for i, extent := range whole.extents {
			piece := component.Stored(&blocks{store: whole.store, extents: whole.extents[i : i+1], size: extent.Length}, c.IsRecords())
			if !yield(&piece) {
				return
			}
		}
	}
}
