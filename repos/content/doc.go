// Package content keeps blocks of bytes in append-only segment files.
//
// A segment is blocks and nothing else. An Extent says where a block is and carries its
// checksum, and lives in whatever names the block. The flowfile repository knows which
// extents are live; this package is told the live bytes of each segment.
//
// A segment's file has one of three suffixes:
//
//	.content   as it was written
//	.packed    only the blocks that were live when it was compacted, behind an index
//	.released  no longer needed, and kept for replay within a budget
//
// Invariants:
//
//  1. A block is synced before a transaction that names it commits (Lease.Sync).
//  2. A segment is released only when no lease holds it and its live bytes are zero, and
//     live bytes go down only after the transaction that dropped them is synced.
//  3. A segment is never written to after a restart, so a torn tail is only dead space.
//  4. An extent stays valid through compaction, so no page is ever rewritten for it.
package content
