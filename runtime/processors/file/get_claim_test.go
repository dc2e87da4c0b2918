package file

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/processors/processortest"
)

func bothRemovals(t *testing.T, test func(t *testing.T, in *inbox)) {
	for after, moveTo := range map[string]string{"delete": "", afterMove: "done"} {
		t.Run(after, func(t *testing.T) {
			in := newInbox(t)
			in.config.After, in.config.MoveTo = after, moveTo
			in.write("in/a", "first")
			test(t, in)
		})
	}
}

// pollWith polls once, and does something at some moments, which may be to crash.
func (in *inbox) pollWith(actions map[moment]func()) (err error) {
	g := in.getter()
	g.onMoment = func(at moment) {
		if act := actions[at]; act != nil {
			act()
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			require.Equal(in.t, processortest.ErrCrash, cause)
		}
	}()
	return g.Poll(in.t.Context(), &in.Intake)
}

func (in *inbox) replacer(content string) func() {
	return func() { in.write("new", content); in.rename("new", "in/a") }
}

// requireEachOnce polls until the directory should be empty, and checks all that was ever read.
func (in *inbox) requireEachOnce(want ...string) {
	in.t.Helper()
	require.NoError(in.t, in.poll())
	require.NoError(in.t, in.poll())
	var read []string
	for _, r := range in.Take() {
		require.NoError(in.t, r.Err)
		read = append(read, r.Content)
	}
	require.ElementsMatch(in.t, want, read)
	require.Empty(in.t, in.tree("in"))
	require.Empty(in.t, in.Stored)
	if in.config.After == afterMove {
		require.ElementsMatch(in.t, want, slices.Collect(maps.Values(in.tree("done"))))
	}
}

func TestFileReplacedJustBeforeItsRemovalIsNotLost(t *testing.T) {
	for _, crashes := range []bool{false, true} {
		for _, nameIsTakenAgain := range []bool{false, true} {
			t.Run(fmt.Sprint("crashes ", crashes, ", name is taken again ", nameIsTakenAgain), func(t *testing.T) {
				bothRemovals(t, func(t *testing.T, in *inbox) {
					want := []string{"first", "other"}
					require.NoError(t, in.pollWith(map[moment]func(){
						beforeClaim: in.replacer("other"),
						afterClaim: func() {
							if nameIsTakenAgain {
								want = append(want, "third")
								in.replacer("third")()
							}
							if crashes {
								processortest.Crash()
							}
						},
					}))
					if in.config.After == afterMove {
						in.write("done/first", "first") // its sender replaced it before it could be moved
					}
					in.requireEachOnce(want...)
				})
			})
		}
	}
}

func TestClaimThatACrashLeftIsFinished(t *testing.T) {
	bothRemovals(t, func(t *testing.T, in *inbox) {
		require.NoError(t, in.pollWith(map[moment]func(){afterClaim: processortest.Crash}))
		require.FileExists(t, claimOf(in.path("in/a")))
		in.replacer("second")()
		in.config.Pattern = "{*,.*}"
		in.requireEachOnce("first", "second")
	})
}

func TestClaimIsGivenBackWhenFilesAreNowKept(t *testing.T) {
	bothRemovals(t, func(t *testing.T, in *inbox) {
		require.NoError(t, in.pollWith(map[moment]func(){afterClaim: processortest.Crash}))
		require.Len(t, in.Take(), 1)
		in.config.After, in.config.MoveTo = afterKeep, ""
		require.Empty(t, in.names())
		require.Equal(t, map[string]string{"a": "first"}, in.tree("in"))
	})
}

func TestMoveThatFailsAfterTheClaimGivesTheFileBack(t *testing.T) {
	in := newInbox(t)
	in.config.After, in.config.MoveTo = afterMove, "done"
	in.write("in/a", "first")
	obstruct := func() { in.remove("done"); in.write("done", "a file in the way") }
	for range 2 {
		require.ErrorContains(t, in.pollWith(map[moment]func(){afterClaim: obstruct}), "still to move")
		require.Equal(t, map[string]string{"a": "first"}, in.tree("in"))
		in.remove("done")
	}
	in.requireEachOnce("first")
}
