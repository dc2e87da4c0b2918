package stored

import (
	"errors"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/content"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/processortest"
)

func pageOf(files []component.FlowFile) flowfile.Page {
	var page PageBuilder
	for i := range files {
		page.Add(&files[i])
	}
	return page.Seal()
}

// FuzzReadPage wants a body to be called damaged, or else to read back once it is written again.
func FuzzReadPage(f *testing.F) {
	store, err := repos.Open(repos.Options{Dir: "/data", FS: vfs.NewMem()})
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, store.Close()) })
	seed := pageOf([]component.FlowFile{
		*processortest.File("a", "bytes"),
		*processortest.Records(f, "b", nil, `{"n":1}`),
		{Content: component.Stored(&blocks{size: 9, extents: []content.Extent{{Segment: 1, Length: 9}}}, false)},
	})
	f.Add(seed.Body, uint16(seed.Count))
	f.Fuzz(func(t *testing.T, body []byte, count uint16) {
		files, err := ReadPage(store, &flowfile.Page{Count: int64(count), Body: body})
		if err != nil || count == 0 {
			require.True(t, err == nil || errors.Is(err, wire.ErrDamaged), err)
			return
		}
		page := pageOf(files)
		again, err := ReadPage(store, &page)
		require.NoError(t, err)
		require.Len(t, again, int(count))
		for i, f := range files {
			require.Equal(t, []any{f.ID, f.Created, f.Attrs.Map(), f.Size()}, []any{again[i].ID, again[i].Created, again[i].Attrs.Map(), again[i].Size()})
		}
	})
}
