// Package site moves FlowFiles from one weir to another, exactly once: send_weir and receive_weir.
//
// A connection is TLS 1.3 under keys that both ends derive from their token. Each end then
// sends a preamble with its version, and from there on messages in compressed blocks:
//
//	sender                          receiver
//	hello                           welcome: its identity, and what it takes
//
//	offer: a lane and a batch id    proceed, or decline
//	the FlowFiles, end              ready: they are staged, but for those that it refuses
//	(notes its intent) commit       kept: they are on disk, with the batch id as the lane's marker
//	(notes that) release            (deletes the marker)
//
// So a batch is pinned to a receiver only from its intent until the answer to commit. A sender
// that has missed that answer finds the same receiver and inquires. The receiver first ends
// any earlier exchange on the lane, so its answer, kept or absent, is final.
//
// A sender has a lane for each batch that it has under way, and uses it again only when it
// has noted what became of the last. A marker whose release is lost is therefore replaced by
// the lane's next.
package site
