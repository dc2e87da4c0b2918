package raftstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	"github.com/rs/zerolog"
)

const (
	// DefaultTimeout is how long a leader or its voters may be silent before there is an
	// election. One that is split takes up to twice this again, which makes 3 s at most.
	DefaultTimeout = 900 * time.Millisecond
	// founder is the id of the member that a cluster began with.
	founder = "local"
	// snapshotEvery is how many entries pass between snapshots, and how many are kept behind one.
	snapshotEvery = 256
)

// ErrClustered refuses to open a member of a larger cluster without a Network.
var ErrClustered = errors.New("it belongs to a cluster of several nodes, so only `weir server` can open it")

// Options configures a Member.
type Options struct {
	// Dir is the member's own directory. It is made if it is missing.
	Dir string
	// Log gets raft's messages, at debug level.
	Log zerolog.Logger
	// Network reaches the other members. Without one, only a cluster of one opens.
	Network Network
	// Timeout replaces DefaultTimeout.
	Timeout time.Duration
}

// Member is one node's part of the cluster state. It is safe for concurrent use.
//
// Reads answer from this member's copy, which may be behind; see Sync. Any member can write:
// the command goes through the leader, is applied once, and can be read here on return. A
// write fails with ErrNoQuorum after a few seconds without a quorum.
type Member struct {
	id      string
	raft    *raft.Raft
	machine *machine
	storage *storage
	log     zerolog.Logger
	timeout time.Duration

	network       Network
	transport     *transport
	requests      requests
	leaderChanged Signal

	life     context.Context
	end      context.CancelFunc
	watchdog sync.WaitGroup
}

// Open starts a member; a new directory becomes a cluster of one. The only member of a
// cluster returns once it leads and has applied every earlier entry. Any other returns at
// once, with the revisions, tokens, nodes and leases that it last knew.
func Open(ctx context.Context, options Options) (*Member, error) {
	disk, err := openStorage(options.Dir, newRaftLogger(options.Log))
	if err != nil {
		return nil, fmt.Errorf("cluster state in %s: %w", options.Dir, err)
	}
	m := &Member{
		id: disk.memberID(), machine: &machine{tables: newTables()}, storage: disk,
		log: options.Log, timeout: cmp.Or(options.Timeout, DefaultTimeout), network: options.Network,
	}
	m.life, m.end = context.WithCancel(context.Background())
	err = m.start(ctx)
	if err = cmp.Or(m.Err(), err); err != nil {
		return nil, errors.Join(fmt.Errorf("cluster state in %s: %w", options.Dir, err), m.Close())
	}
	return m, nil
}

func newConfig(id string, timeout time.Duration, s *storage) *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(id)
	config.Logger = s.log
	config.HeartbeatTimeout, config.LeaderLeaseTimeout = timeout, timeout
	config.ElectionTimeout = timeout + time.Millisecond // leaves room for checkLeader
	config.CommitTimeout = 10 * time.Millisecond        // see transport.AppendEntries
	config.SnapshotThreshold, config.TrailingLogs = snapshotEvery, snapshotEvery
	config.ShutdownOnRemove = false
	config.NoLegacyTelemetry = true
	return config
}

func (m *Member) start(ctx context.Context) (err error) {
	var transport raft.Transport
	if m.network == nil {
		_, transport = raft.NewInmemTransport(raft.ServerAddress(m.id))
	} else {
		m.requests.member = m.id
		if m.requests.run, err = m.storage.nextRun(); err != nil {
			return err
		}
		m.machine.remember = m.storage.rememberCommitted
		m.transport = newTransport(m)
		transport = m.transport
	}
	config := newConfig(m.id, m.timeout, m.storage)
	if m.raft, err = raft.NewRaft(config, m.machine, m.storage, m.storage, m.storage.snapshots, transport); err != nil {
		return err
	}
	m.raft.RegisterObserver(raft.NewObserver(nil, false, func(o *raft.Observation) bool {
		if _, is := o.Data.(raft.LeaderObservation); is {
			m.leaderChanged.Notify()
		}
		return false
	}))
	switch {
	case m.onlyServer():
		err = m.electSelf(ctx)
	case m.network == nil:
		return ErrClustered
	default:
		err = m.replay()
	}
	if m.network != nil {
		m.transport.started(m.raft)
		m.watchdog.Go(m.watchLeader)
	}
	if err == nil && m.network == nil && len(m.Nodes()) > 1 { // one was admitted, and has not been reached yet
		return ErrClustered
	}
	return err
}

// replay applies the entries that were known to be committed in the last run. Raft waits for
// a leader to say so, and until then a revoked token or an old revision would be back.
func (m *Member) replay() error {
	snapshot, err := strconv.ParseUint(m.raft.Stats()["last_snapshot_index"], 10, 64)
	for index, last := snapshot+1, m.storage.committed.Load(); err == nil && index <= last; index++ {
		var entry raft.Log
		if err = m.storage.GetLog(index, &entry); err == nil && entry.Type == raft.LogCommand {
			m.machine.Apply(&entry)
		}
	}
	return err
}

// Close stops the member and releases its directory.
func (m *Member) Close() error {
	return errors.Join(m.stop(), m.storage.close())
}

func (m *Member) stop() (err error) {
	if m.raft != nil {
		err = m.compact()
	}
	m.end()
	m.watchdog.Wait()
	if m.transport != nil {
		err = errors.Join(err, m.transport.Close())
	}
	if m.raft != nil {
		err = errors.Join(err, m.raft.Shutdown().Error())
	}
	return err
}

// compact bounds the log of a process that never lives until raft's snapshot timer fires.
func (m *Member) compact() error {
	if m.raft.State() != raft.Leader || m.Err() != nil {
		return nil
	}
	first, err := m.storage.FirstIndex()
	if err != nil || m.raft.AppliedIndex() < first+2*snapshotEvery {
		return err
	}
	err = m.raft.Snapshot().Error()
	if err != nil && m.network != nil { // raft refuses one after a change of members, and that is no failure to stop
		m.log.Debug().Err(err).Msg("the log was not compacted")
		return nil
	}
	return err
}
