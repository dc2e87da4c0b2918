package stored

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/content"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/component"
)

// A page travels to another node as it is stored, followed by the blocks that it names.
// Each frame is a uvarint length and that many bytes:
//
//	page = frame(sequence count extents) frame(body) frame(block)...

// maxFrameBytes is more than any block or page body.
const maxFrameBytes = 1 << 30

// Ship writes a page with its content.
func Ship(to *bufio.Writer, store *repos.Store, page *flowfile.Page) error {
	body, err := store.ReadPage(page)
	if err != nil {
		return err
	}
	extents := page.Extents
	if len(page.Body) == 0 {
		extents = extents[:len(extents)-1] // the last is the body
	}
	extents = distinct(extents)
	writeFrame(to, content.AppendExtents(wire.AppendUint(wire.AppendUint(nil, page.Sequence()), page.Count), extents))
	writeFrame(to, body)
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for _, extent := range extents {
		block, err := store.ReadBlock(extent, *buffer)
		if err != nil {
			return err
		}
		*buffer = block
		if writeFrame(to, block); to.Flush() != nil {
			break
		}
	}
	return to.Flush()
}

// distinct leaves out the repeats, which clones make.
func distinct(extents []content.Extent) (once []content.Extent) {
	seen := map[content.Extent]bool{}
	for _, extent := range extents {
		if !seen[extent] {
			seen[extent], once = true, append(once, extent)
		}
	}
	return once
}

// writeFrame leaves its errors to the next Flush.
func writeFrame(to *bufio.Writer, frame []byte) {
	_, _ = to.Write(binary.AppendUvarint(to.AvailableBuffer(), uint64(len(frame))))
	_, _ = to.Write(frame)
}

func readFrame(from *bufio.Reader, buffer []byte) ([]byte, error) {
	length, err := binary.ReadUvarint(from)
	if err != nil {
		return nil, err
	} else if length > maxFrameBytes {
		return nil, fmt.Errorf("a frame of %d bytes is too long", length)
	}
	if uint64(cap(buffer)) < length {
		buffer = make([]byte, length)
	}
	_, err = io.ReadFull(from, buffer[:length])
	return buffer[:length], err
}

// Shipped is a page of another node. Its FlowFiles still have the sequences of their ids there.
type Shipped struct {
	Sequence uint64
	Files    []component.FlowFile
}

// Unship reads what one Ship wrote, and stages the content in a transaction.
func Unship(from *bufio.Reader, tx *repos.Tx) (page Shipped, err error) {
	head, err := readFrame(from, nil)
	if err != nil {
		return page, err
	}
	in := wire.Reader{Rest: head}
	sequence, count, extents := in.Uint(), in.Size(), content.ReadExtents(&in)
	if err := in.Err("a page from another node"); err != nil {
		return page, err
	}
	body, err := readFrame(from, nil)
	if err != nil {
		return page, err
	}
	here, err := stageBlocks(from, tx, extents)
	if err != nil {
		return page, err
	}
	files, err := decodePage(tx.Store(), count, body)
	for i := range files {
		if _, _, external := files[i].Content.Parts(); external != nil {
			staged := external.(*blocks)
			for j, there := range staged.extents {
				staged.extents[j] = here[there]
			}
		}
	}
	return Shipped{sequence, files}, err
}

// stageBlocks returns where each of the sender's extents is now.
func stageBlocks(from *bufio.Reader, tx *repos.Tx, extents []content.Extent) (here map[content.Extent]content.Extent, err error) {
	here = map[content.Extent]content.Extent{}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for _, there := range extents {
		if *buffer, err = readFrame(from, *buffer); err != nil {
			return nil, err
		}
		if here[there], err = tx.WriteBlock(*buffer); err != nil {
			return nil, err
		}
	}
	return here, nil
}
