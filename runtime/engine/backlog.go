package engine

import (
	"github.com/weir/weir/lang/plan"
)

// Backlog is what backends keep for a processor.
type Backlog = plan.Backlog

// BackendStatus is a backed queue as it was at the last look, which is about a second ago while it holds anything.
type BackendStatus struct {
	URL string `json:"url"`
	Backlog
}

func (s *BackendStatus) waiting() int64 {
	if s == nil {
		return 0
	}
	return s.Waiting()
}

// addBackend adds a node's view, which may be nil. Queued counts each waiting message once.
func (p *ProcessorStatus) addBackend(view *BackendStatus) {
	if view == nil {
		return
	}
	sum := *view
	if p.Backend != nil {
		sum.Backlog = sum.Plus(p.Backend.Backlog)
	}
	p.Queued.Count += sum.waiting() - p.Backend.waiting()
	p.Backend = &sum
}

func (l *layout) backendStatus(res *resident) *BackendStatus {
	for _, b := range l.backings[res] {
		if b.queue != nil && b.counts() {
			return &BackendStatus{b.queue.URL(), l.backlog(res)}
		}
	}
	return nil
}

func (b *backing) counts() bool { return b.job == fetching || b.job == counting }

func (l *layout) backlog(res *resident) (sum Backlog) {
	for _, b := range l.backings[res] {
		if !b.counts() {
			continue
		}
		b.mu.Lock()
		sum.Messages, sum.Taken = sum.Messages+b.backlog.Messages, sum.Taken+b.backlog.Taken
		if b.former && b.measured && b.backlog.Messages == 0 {
			sum.Former = max(sum.Former, plan.Empty)
		} else if b.former {
			sum.Former = plan.NotEmpty
		}
		b.mu.Unlock()
	}
	return sum
}

// notePublished keeps FlowFiles from being in neither count until the next look.
func (l *layout) notePublished(res *resident, messages int) {
	for _, b := range l.backings[res] {
		if b.counts() && !b.former {
			b.mu.Lock()
			b.backlog.Messages += int64(messages)
			b.mu.Unlock()
			b.wake()
		}
	}
}

// noteFormer stores whether the former queues are empty, as weir run plans before it connects.
func (e *Engine) noteFormer(res *resident) {
	res.receiving.Lock()
	defer res.receiving.Unlock()
	if now := e.layout.Load().backlog(res).Former; now != e.storedFormer(res) {
		tx := e.store.Begin()
		tx.SetState(res.owner, stateFormer, []byte{byte(now)})
		e.logTrouble(tx.Commit())
	}
}

func (e *Engine) storedFormer(res *resident) plan.Emptiness {
	if value, _ := e.store.State(res.owner, stateFormer); len(value) > 0 {
		return plan.Emptiness(value[0])
	}
	return plan.NotAsked
}

func (e *Engine) storedBacklog(res *resident) Backlog {
	l := e.layout.Load()
	backlog := l.backlog(res)
	if len(l.stages)+len(l.backings) == 0 { // nothing has run yet
		backlog.Former = e.storedFormer(res)
	}
	return backlog
}
