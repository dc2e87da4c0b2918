package file

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const fewNames = 16

// crowdedInbox has many times the files that its getter may hold at once.
func crowdedInbox(t *testing.T) (in *inbox, want []string) {
	in = newInbox(t)
	in.namesAtOnce = fewNames
	for i := range 3 * groupFiles {
		want = append(want, fmt.Sprintf("%s%04d", []string{"", "sub/", "z"}[i/groupFiles], i))
	}
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(want)) {
		in.write("in/"+want[i], "x")
	}
	return in, want
}

func TestListingHoldsFewNamesAndKeepsTheirOrder(t *testing.T) {
	for _, after := range []string{afterKeep, "delete"} {
		in, want := crowdedInbox(t)
		in.config.After = after
		entries, more, err := readNames(in.path("in"), "", fewNames)
		require.NoError(t, err)
		require.True(t, more)
		require.Less(t, cap(entries), 4*fewNames)
		require.Equal(t, want, in.names())
		require.Empty(t, in.names())
	}
}

func TestInterruptedListingResumesWhereItStopped(t *testing.T) {
	in, want := crowdedInbox(t)
	in.BeforeCommit = func() error {
		if in.Transactions == 1 {
			return errors.New("the node is stopping")
		}
		return nil
	}
	require.Error(t, in.poll())
	require.Len(t, in.Take(), groupFiles)
	in.BeforeCommit = nil
	require.Equal(t, want[groupFiles:], in.names())
}

func TestOnlyPollTakesMoreYoungFilesThanItCanWatch(t *testing.T) {
	in, want := crowdedInbox(t)
	in.config.Settle = 300 * time.Millisecond
	require.ElementsMatch(t, want, in.names())

	young := newSettling(time.Hour, nil, fewNames)
	for _, name := range want {
		young.isSettled(name, version{Changed: time.Now().Add(time.Minute).UnixNano()})
	}
	require.Len(t, young.waiting, fewNames)
	require.Len(t, young.sightings, fewNames)
}
