package raftstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"
)

const (
	soleMember = "local"
	heartbeat  = time.Second
	// snapshotEvery is how many entries pass between snapshots, and how many are kept behind one.
	snapshotEvery = 256
)

// Options configures a Member.
type Options struct {
	// Dir is the member's own directory. It is made if it is missing.
	Dir string
	// Log gets raft's messages, at debug level.
	Log zerolog.Logger
}

// Member is one node's part of the cluster state. It is safe for concurrent use.
type Member struct {
	raft    *raft.Raft
	machine *machine
	storage *storage
}

// Open starts the only member of a cluster, and returns once it leads and has
// applied every earlier entry.
func Open(ctx context.Context, options Options) (*Member, error) {
	config := raft.DefaultConfig()
	config.LocalID = soleMember
	config.Logger = newRaftLogger(options.Log)
	config.HeartbeatTimeout, config.ElectionTimeout = 2*heartbeat, 2*heartbeat // see lead
	config.LeaderLeaseTimeout = heartbeat
	config.SnapshotThreshold, config.TrailingLogs = snapshotEvery, snapshotEvery
	config.NoLegacyTelemetry = true
	_, transport := raft.NewInmemTransport(soleMember)

	disk, err := openStorage(options.Dir, config, transport)
	if err != nil {
		return nil, fmt.Errorf("cluster state in %s: %w", options.Dir, err)
	}
	m := &Member{machine: newMachine(), storage: disk}
	if m.raft, err = raft.NewRaft(config, m.machine, disk, disk, disk.snapshots, transport); err == nil {
		err = m.lead(ctx)
	}
	if err = cmp.Or(m.machine.err(), err); err != nil {
		return nil, errors.Join(fmt.Errorf("cluster state in %s: %w", options.Dir, err), m.Close())
	}
	return m, nil
}

// lead wins the election at once: when its heartbeat time-out is lowered, raft looks
// at its last contact with a leader straight away, and a new follower has had none.
func (m *Member) lead(ctx context.Context) error {
	config := m.raft.ReloadableConfig()
	config.HeartbeatTimeout, config.ElectionTimeout = heartbeat, heartbeat
	if err := m.raft.ReloadConfig(config); err != nil {
		return err
	}
	select {
	case <-m.raft.LeaderCh():
	case <-ctx.Done():
		return ctx.Err()
	}
	return await(ctx, func() error { return m.raft.Barrier(0).Error() })
}

// propose commits a command. If ctx ends first, the command
// may still be applied.
func (m *Member) propose(ctx context.Context, c command) error {
	data, err := encode(c)
	if err != nil {
		return err
	}
	var future raft.ApplyFuture
	if err := await(ctx, func() error { future = m.raft.Apply(data, 0); return future.Error() }); err != nil {
		return err
	}
	refusal, _ := future.Response().(error)
	return refusal
}

// await stops waiting for a call when ctx ends, which raft's futures cannot.
func await(ctx context.Context, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close stops the member and releases its directory.
func (m *Member) Close() error {
	var err error
	if m.raft != nil {
		err = errors.Join(m.compact(), m.raft.Shutdown().Error())
	}
	return errors.Join(err, m.storage.close())
}

// compact bounds the log of a process that never lives until raft's snapshot timer fires.
func (m *Member) compact() error {
	if m.raft.State() != raft.Leader || m.machine.err() != nil {
		return nil
	}
	first, err := m.storage.FirstIndex()
	if err != nil || m.raft.AppliedIndex() < first+2*snapshotEvery {
		return err
	}
	return m.raft.Snapshot().Error()
}
