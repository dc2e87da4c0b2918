package cluster

import "time"

// timing is Raft's time-out, from which the other durations follow. By default it is 0.9 s.
type timing time.Duration

func (t timing) timeout() time.Duration { return time.Duration(t) }

// pulse is the time between two pulses.
func (t timing) pulse() time.Duration { return t.timeout() / 4 }

// healthy is how long a node counts as healthy after a pulse that shows it up to date.
func (t timing) healthy() time.Duration { return t.timeout() * 5 / 2 }

// leaseTime is the longest permit: 3.6 s, which outlasts an election.
func (t timing) leaseTime() time.Duration { return 4 * t.timeout() }

// lapse is how long a holder must be silent to lose its leases: 4.05 s. What it adds to
// leaseTime is for the holder to stop in, and for clocks that run at different rates.
func (t timing) lapse() time.Duration { return t.leaseTime() + t.timeout()/2 }

// steady is how long a node must be gone to lose its vote, or back to be given others' leases.
func (t timing) steady() time.Duration { return 10 * t.timeout() }
