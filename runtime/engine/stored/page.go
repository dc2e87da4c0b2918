package stored

import (
	"encoding/binary"
	"slices"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/attribute"
	"github.com/weir/weir/repos/content"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// A page's body is a version byte and then its FlowFiles, each against the one before:
//
//	flowfile = id-delta:varint created-delta:varint attributes [formHeld hold] form:byte content
const pageVersion = 1

const (
	formBytes         = iota // text
	formRecords              // a packed batch
	formStoredBytes          // size, 0, extents
	formStoredRecords        // size, records, extents
	formHeld                 // a hold, and then one of the others
)

const (
	// PageFlowFiles is the most FlowFiles that a page holds.
	PageFlowFiles = 1024
	pageBodyBytes = 256 << 10
	// A page is the unit of work, so large FlowFiles do not share one.
	pageContentBytes = 4 << 20
)

// PageBuilder collects FlowFiles into a page. The zero PageBuilder is empty.
type PageBuilder struct {
	page    flowfile.Page
	attrs   attribute.Encoder
	records record.Packer
	id      uint64
	created int64
}

// Add appends a FlowFile whose content came from a page or has been through Writer.Keep.
func (b *PageBuilder) Add(f *component.FlowFile) {
	body := b.page.Body
	if b.page.Count == 0 {
		body, b.page.Oldest = append(body, pageVersion), f.Created
	}
	body = binary.AppendVarint(body, int64(f.ID.Sequence-b.id))
	body = binary.AppendVarint(body, f.Created-b.created)
	body = b.attrs.Append(body, f.Attrs)
	b.id, b.created = f.ID.Sequence, f.Created
	if f.Hold != 0 {
		body = wire.AppendUint(append(body, formHeld), f.Hold)
		if !slices.Contains(b.page.Holds, f.Hold) {
			b.page.Holds = append(b.page.Holds, f.Hold)
		}
	}
	switch data, records, external := f.Content.Parts(); {
	case external != nil:
		staged, form := external.(*blocks), byte(formStoredBytes)
		if f.Content.IsRecords() {
			form = formStoredRecords
		}
		body = wire.AppendUint(wire.AppendUint(append(body, form), staged.size), staged.records)
		body = content.AppendExtents(body, staged.extents)
		b.page.Extents = append(b.page.Extents, staged.extents...)
	case f.Content.IsRecords():
		body = b.records.Append(append(body, formRecords), records)
	default:
		body = wire.AppendText(append(body, formBytes), data)
	}
	b.page.Body, b.page.Oldest = body, min(b.page.Oldest, f.Created)
	b.page.Count++
	b.page.Size += f.Size()
}

// Empty reports whether the page has no FlowFile.
func (b *PageBuilder) Empty() bool { return b.page.Count == 0 }

// Full reports whether it is time to end the page.
func (b *PageBuilder) Full() bool {
	return b.page.Count >= PageFlowFiles || len(b.page.Body) >= pageBodyBytes || b.page.Size >= pageContentBytes
}

// Seal returns the page, which is valid until the next Add, and empties the builder.
func (b *PageBuilder) Seal() flowfile.Page {
	page := b.page
	*b = PageBuilder{page: flowfile.Page{Body: page.Body[:0], Extents: page.Extents[:0]}}
	return page
}

// ReadPage returns the FlowFiles of a page.
func ReadPage(store *repos.Store, page *flowfile.Page) ([]component.FlowFile, error) {
	body, err := store.ReadPage(page)
	if err != nil {
		return nil, Classify(err)
	}
	return decodePage(store, page.Count, body)
}

func decodePage(store *repos.Store, count int64, body []byte) (_ []component.FlowFile, err error) {
	in := wire.Reader{Rest: body}
	if in.Uint() != pageVersion || count > int64(len(body)) {
		in.Fail()
		return nil, in.Err("a page")
	}
	files := make([]component.FlowFile, count)
	var attrs attribute.Decoder
	var records record.Unpacker
	id, created := component.ID{Store: store.ID()}, int64(0)
	for i := range files {
		id.Sequence += uint64(in.Int())
		created += in.Int()
		f := &files[i]
		f.ID, f.Created, f.Attrs = id, created, attrs.Read(&in)
		form := in.Uint()
		if form == formHeld {
			f.Hold, form = in.Uint(), in.Uint()
		}
		switch form {
		case formBytes:
			f.Content = component.Bytes(in.Text())
		case formRecords:
			var batch record.Batch
			if batch, in.Rest, err = records.Read(in.Rest); err != nil {
				in.Fail()
			}
			f.Content = component.Records(batch)
		case formStoredBytes, formStoredRecords:
			staged := &blocks{store: store, size: int64(in.Uint()), records: int64(in.Uint()), extents: content.ReadExtents(&in)}
			f.Content = component.Stored(staged, form == formStoredRecords)
		default:
			in.Fail()
		}
	}
	return files, in.Err("a page")
}
