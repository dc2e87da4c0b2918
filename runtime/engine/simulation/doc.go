// Package simulation tests the engine's promises under power cuts, kills, full disks and
// I/O errors. It holds only tests.
//
// A seed makes a scenario: a random flow in HCL, its inputs, and the settings and faults
// of each boot. The real compiler, engine, transforms and store run it on a disk in
// memory, between sources and exactly-once destinations that act on a model of the
// outside. A cut stops the disk and the outside at the same instant. Once all has
// drained, these must hold:
//
//  1. Each acknowledged input was received, and no input twice.
//  2. The deliveries and dead letters are exactly those that a model of the flow gives.
//  3. Deliveries that took the same first-in-first-out path kept their order.
//  4. Every FlowFile has one unbroken lineage, from one RECEIVE to its end.
//  5. No content, intent or page is left behind, and no failed fsync was repeated.
//  6. The events are those of an undisturbed run, fused or not, and so are those runs' counts.
//
// Flows may split and merge, wait for signals, and look for duplicates in a node's or a
// shared cache; see holders_test.go.
//
// A seed replays the flow, the inputs, the settings, and the number of the file operation
// at which each fault strikes. It does not replay how goroutines are scheduled, and so
// not which operation has that number, nor which unsynced blocks survive. A failing seed
// may therefore take many runs to fail again, which the printed command makes.
//
//	go test ./runtime/engine/simulation -run PowerCuts -cuts 10000 -first-seed 1
package simulation
