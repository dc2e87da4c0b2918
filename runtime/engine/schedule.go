package engine

import (
	"bytes"
	"context"
	"time"

	"github.com/weir/weir/lang/graph"
)

// A timer does not follow the wall clock, so a long wait for a cron tick is cut into parts.
const longestCronWait = time.Minute

// ticker says when a stage is due.
//
// The time of the last cron tick is durable: it commits with the data that the tick made,
// and under a lease the cluster has a copy. Ticks that were missed while nothing ran are
// made up for by one.
type ticker struct {
	runner *runner
	due    time.Time
	// stamp is the last cron tick as it is stored.
	stamp []byte
}

// pendingTick lets a schedule keep its pace while its chain is replaced.
type pendingTick struct {
	schedule graph.Schedule
	lease    Lease // under another, others may have fired ticks
	due      time.Time
}

// leave hands the next tick to the chain that takes over. One whose work is unfinished is due again.
func (k *ticker) leave(unfinished bool) {
	if unfinished {
		k.due = time.Now()
	}
	k.runner.stage.pending.Store(&pendingTick{k.runner.stage.Schedule, k.runner.stage.lease, k.due})
}

func newTicker(r *runner) *ticker {
	k := &ticker{runner: r, due: time.Now()}
	s := r.stage
	if pending := s.pending.Swap(nil); pending != nil && pending.schedule == s.Schedule && pending.lease == s.lease {
		k.due = pending.due
		return k
	}
	if s.Schedule.Cron == "" || r.engine.options.Once {
		return k
	}
	stamp, err := r.engine.store.State(s.owner, stateTick)
	if err != nil {
		s.report(err)
	}
	var last time.Time
	if text, sameSchedule := bytes.CutPrefix(stamp, k.stampPrefix()); sameSchedule && last.UnmarshalText(text) != nil {
		last = time.Time{}
	}
	if last.IsZero() { // so that even the first tick is made up for
		last = k.due
		k.stampAt(last)
		s.report(k.save())
	}
	k.scheduleAfter(last)
	return k
}

func (k *ticker) stampPrefix() []byte {
	schedule := k.runner.stage.Schedule
	return []byte(schedule.Cron + "\n" + schedule.Timezone + "\n")
}

func (k *ticker) stampAt(tick time.Time) {
	k.stamp = tick.UTC().AppendFormat(k.stampPrefix(), time.RFC3339Nano)
}

func (k *ticker) scheduleAfter(last time.Time) {
	var err error
	if k.due, err = k.runner.stage.Schedule.Next(last); err != nil {
		k.runner.stage.report(err)
		k.due = last.AddDate(100, 0, 0)
	}
}

// wakeAt returns when to look at the clock again.
func (k *ticker) wakeAt() time.Time {
	if k.runner.stage.Schedule.Cron != "" && time.Until(k.due) > longestCronWait {
		return time.Now().Add(longestCronWait)
	}
	return k.due
}

// fire reports whether a tick is due, and moves on to the next if so.
func (k *ticker) fire(ctx context.Context) bool {
	now := time.Now()
	if now.Before(k.due) {
		return false
	}
	schedule := k.runner.stage.Schedule
	switch {
	case k.runner.engine.options.Once:
	case schedule.Cron != "":
		// A holder that is cut off does not know yet, and the next one would fire this tick again.
		if k.runner.mirror.beginTick(ctx) != nil {
			k.due = time.Now().Add(mirrorRetry)
			return false
		}
		k.stampAt(now)
		k.scheduleAfter(now)
	default:
		if k.due = k.due.Add(schedule.Every); !k.due.After(now) {
			k.due = now.Add(schedule.Every)
		}
	}
	return true
}

// stampInto makes the last tick part of a transaction.
func (k *ticker) stampInto(t *txn) {
	if k.stamp != nil {
		t.setState(stateTick, k.stamp)
	}
}

// save makes the last tick durable, whether or not it made any data.
func (k *ticker) save() error {
	if k.stamp == nil {
		return nil
	}
	t := k.runner.begin()
	k.stampInto(t)
	return t.commit(nil)
}
