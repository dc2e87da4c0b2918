package repos

// The commit path. A transaction syncs its own content, on its own goroutine, and then
// joins the committer's line. The committer takes all who are waiting, writes them as one
// Pebble batch in the order in which they joined, and shares one fsync among them. It
// never waits for a group to fill: the next one gathers while this one is syncing.
// An error in either fsync fails the store; see strictFS.

const maxGroup = 1024

// Prepare syncs the content that the transaction publishes. Calling it before taking
// one's turn to Submit keeps that wait out of the line.
func (tx *Tx) Prepare() error {
	if err := tx.lease.Sync(func(segment uint64) bool { return tx.published[segment] }); err != nil {
		return tx.store.fail(err)
	}
	return nil
}

// Submit puts the transaction in line: it commits no later than any that is submitted
// after it. Wait must follow.
func (tx *Tx) Submit() {
	tx.done = make(chan error, 1)
	if err := tx.Prepare(); err != nil || len(tx.changes) == 0 {
		tx.done <- err
		return
	}
	select {
	case tx.store.commits <- tx:
	case <-tx.store.failed:
	}
}

// Wait returns nil once the transaction is on disk. After an error it may be there or
// not, so its content stays leased and recovery decides.
func (tx *Tx) Wait() error {
	select {
	case err := <-tx.done:
		if err == nil {
			tx.Abort() // what was published is live by now, and stays
		}
		return err
	case <-tx.store.failed:
		return tx.store.failure
	}
}

// Commit is Submit and Wait.
func (tx *Tx) Commit() error {
	tx.Submit()
	return tx.Wait()
}

func (s *Store) commitLoop() {
	defer close(s.committerDone)
	var group []*Tx
	for first := range s.commits {
		group = append(group[:0], first)
		for range len(s.commits) {
			group = append(group, <-s.commits)
		}
		err := s.commit(group)
		for _, tx := range group {
			tx.done <- err
		}
		clear(group)
	}
}

func (s *Store) commit(group []*Tx) error {
	if err := s.Err(); err != nil {
		return err
	}
	batch := s.NewBatch()
	for _, tx := range group {
		for _, change := range tx.changes {
			change(batch)
		}
	}
	if err := batch.Commit(s.content.SetLive); err != nil {
		return s.fail(err)
	}
	if waiting, _ := s.outbox.Totals(); waiting.Pages > 0 || s.content.HasDead() {
		s.askForChores()
	}
	return nil
}
