// Package engine runs a Graph on a Store.
//
// Each processor is a stage. A stage without outside effects and with one input is fused:
// it runs inside its producer's transaction. Every other stage heads a chain, and has a
// goroutine that starts the chain's transactions: a poller, a listener, or a consumer of
// the stage's queue.
//
// Invariants:
//
//  1. A transaction takes pages, adds pages, changes state and records provenance
//     atomically, and counts change only once it has committed.
//  2. A chain's transactions may run side by side, but commit in the order of their
//     input unless the user set concurrency.
//  3. A page that was taken is removed by a commit, released, or held under an intent.
//  4. Back pressure is checked before a transaction, never inside one.
//  5. A fused stage gives the same FlowFiles, counts and events as it would alone.
//  6. Queues and state belong to a processor's id. At most one chain works for an id.
//
// A new graph is prepared beside the running one (change.go), keeping each component
// whose recipe is the same (part.go), and switched to chain by chain (switch.go).
package engine
