package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// A plan that missed a FlowFile between two queues would take a drain for finished.
func TestHoldingsCountAMovingFlowFileOnce(t *testing.T) {
	r := newRig(t)
	r.noFusion = true
	e := r.start(`
		processor "door" "in" {}
		processor "route_on_attribute" "a" {
			from   = [in.success, z.success]
			routes = { again = "number(attr.round ?? '0') < 500" }
		}
		processor "update_attribute" "z" {
			from = [a.again]
			set  = { round = "number(attr.round ?? '0') + 1" }
		}
		processor "sink" "out" {
			from    = [a.unmatched]
			enabled = false
		}`)
	require.NoError(t, knock(<-r.inbox, "x"))
	for arrived := false; !arrived; {
		held := e.Holdings()
		require.Len(t, held, 1)
		arrived = held["f.out"].Queued.Count > 0
	}
}
