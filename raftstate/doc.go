// Package raftstate holds what the nodes of a cluster agree on: the revisions of each project,
// tokens, the certificate authority, nodes, leases and cluster-scoped state. It is a state
// machine on hashicorp/raft; a single node is a cluster of one. It opens no socket and keeps no
// time: a Network connects the members, and package cluster decides what the leader proposes.
//
// A member's directory holds a lock file, the log (raft.db) and snapshots/.
//
// The state machine is deterministic: clocks arrive inside the command, and every
// check that must not race happens while the command is applied. Each table has a
// file, with the commands that change it.
package raftstate
