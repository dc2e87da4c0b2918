package component

import "github.com/weir/weir/lang/expression"

// Rehearser may be implemented by the config of a destination, so that a flow's test meets
// the faults that can be found without the outside. The config's secrets and services are
// zero, and so is any property that the test has no value for.
type Rehearser interface {
	// Rehearse returns the error for which the FlowFile in env would be refused. Claim names what
	// the FlowFile takes for itself, such as a file that cannot be written twice, or is empty.
	Rehearse(env *expression.Env) (claim string, err error)
}
