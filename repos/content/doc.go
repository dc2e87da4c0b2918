// Package content keeps blocks of bytes in append-only segment files.
//
// A segment is blocks and nothing else. An Extent says where a block is and carries its
// checksum, and lives in whatever names the block. The flowfile repository knows which
// extents are live; this package is told the live bytes of each segment.
//
// Invariants:
//
//  1. A block is synced before a transaction that names it commits (Lease.Sync).
//  2. A segment is deleted only when no lease holds it and its live bytes are zero, and
//     live bytes go down only after the transaction that dropped them is synced.
//  3. A segment is never written to after a restart, so a torn tail is only dead space.
package content
