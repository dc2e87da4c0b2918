package engine

import "github.com/weir/weir/repos/flowfile"

// Holding says why a processor keeps a FlowFile.
type Holding string

// The holdings.
const (
	Queued      Holding = "queued"
	DeadLetters Holding = "dead_letters"
	Damaged     Holding = "damaged"
)

// HoldingOf tells a reader of a data directory what a lane is for.
func HoldingOf(lane flowfile.Lane) Holding {
	switch lane {
	case laneDead:
		return DeadLetters
	case laneDamaged:
		return Damaged
	}
	return Queued
}
