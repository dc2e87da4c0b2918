package inspect

import (
	"errors"
	"fmt"
	"io"

	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/engine/stored"
)

// checkPage reads a page and all its content. The entry says whose it is.
func (x *inspection) checkPage(e entry, page *flowfile.Page) error {
	files, err := stored.ReadPage(x.store, page)
	if errors.Is(err, wire.ErrDamaged) {
		return x.salvagePage(e, page, err)
	} else if err != nil {
		return err
	}
	for i := range files {
		f := &files[i]
		e.flowFile = f
		err := x.export.add(e, func(out io.Writer, e *entry) error {
			for piece := range stored.Pieces(&f.Content) {
				if err := x.tolerateIn(e, stored.Export(out, piece)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// salvagePage deals with a page that cannot say which FlowFiles it held. The blocks that it
// names and that are whole are exported as they are stored.
func (x *inspection) salvagePage(e entry, page *flowfile.Page, cause error) error {
	return x.export.add(e, func(out io.Writer, e *entry) error {
		_ = x.tolerateIn(e, fmt.Errorf("a page of %d FlowFiles: %w", page.Count, cause))
		extents := page.Extents
		if len(page.Body) == 0 && len(extents) > 0 {
			extents = extents[:len(extents)-1] // the last is the page itself
		}
		for _, extent := range extents {
			block, err := x.store.ReadBlock(extent, nil)
			if err == nil {
				_, err = out.Write(block)
			}
			if err := x.tolerateIn(e, err); err != nil {
				return err
			}
		}
		return nil
	})
}

// tolerateIn is tolerate for a part of an entry.
func (x *inspection) tolerateIn(e *entry, err error) error {
	if !errors.Is(err, wire.ErrDamaged) {
		return err
	}
	at := Damage{Project: e.Project, Address: e.Address, Filename: e.filename()}
	if e.flowFile != nil {
		at.FlowFile = e.flowFile.ID.String()
	}
	if e.Damage == "" {
		e.Damage = err.Error()
	}
	return x.tolerate(err, at)
}
