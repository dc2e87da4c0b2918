package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/repos/flowfile"
)

func TestPageWithADamagedHeaderIsSetAsideAndTheRestFlows(t *testing.T) {
	const flow = `
processor "feed" "in" {}
processor "sink" "out" { from = [in.success] }`
	r := newRig(t)
	r.once(flow)
	store := r.openStore()
	owners, err := store.Owners()
	require.NoError(t, err)
	tx := store.Begin()
	queue := store.Queue(flowfile.QueueID{Owner: owners["default/f.out"]})
	require.NoError(t, tx.Add(queue, nil, flowfile.Page{Count: 3, Size: -1, Body: []byte("x")}))
	require.NoError(t, tx.Commit())
	require.NoError(t, store.Close())

	r.feed("behind it")
	out := r.once(flow).of("out")
	require.Equal(t, []string{"behind it"}, r.texts("out"))
	require.EqualValues(t, 1, out.Damaged.Count)
	require.Zero(t, out.Queued)
	require.Contains(t, out.Reasons[0].Message, "a page header is malformed")
}
