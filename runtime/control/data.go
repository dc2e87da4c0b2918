package control

import "github.com/weir/weir/runtime/engine"

// The types of queues and state are the engine's own.
type (
	Selection  = engine.Selection
	FlowFile   = engine.Listed
	Handled    = engine.Handled
	StateEntry = engine.StateEntry
)
