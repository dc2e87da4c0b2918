package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

const (
	queuedNoun     = "queued FlowFile"
	deadLetterNoun = "dead letter"
)

// words gives "1,200 dead letters (3.4 MB)".
func (a Amount) words(noun string) string {
	if a.Count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%s %s (%s)", humanize.Comma(a.Count), noun, humanize.Bytes(uint64(max(a.Size, 0))))
}

// words lists what is held, and is empty if nothing is.
func (h Holding) words() string {
	var held []string
	if h.Queued.Count > 0 {
		held = append(held, h.Queued.words(queuedNoun))
	}
	if waiting := h.Backlog.Waiting(); waiting > 0 && len(held) > 0 { // whose size is not known
		held[0] += ", with " + humanize.Comma(waiting) + " of them in Kafka and not in that size"
	}
	if h.DeadLetters.Count > 0 {
		held = append(held, h.DeadLetters.words(deadLetterNoun))
	}
	if h.State {
		held = append(held, "its state")
	}
	return series(held)
}

func series(words []string) string { return english.WordSeries(words, "and") }

// someOf is a series that stays short.
func someOf(words []string) string {
	const most = 5
	if len(words) > most+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
	}
	return series(words)
}

// effects says in sentences what a change does to the running component and to what it holds.
func (c *Change) effects() (effects []string) {
	say := func(format string, args ...any) { effects = append(effects, fmt.Sprintf(format, args...)) }
	switch {
	case c.ReopensPort:
		say("restarts and reopens its port, as %s", someOf(c.Restarts))
	case len(c.Restarts) > 0:
		say("restarts, as %s", someOf(c.Restarts))
	case c.Action == Update && c.sets("enabled", "false"):
		say("stops; what reaches it waits in its queue")
	case c.Action == Update && c.sets("enabled", "true"):
		say("starts")
	case c.Action == Update || c.Action == Move:
		say("does not restart")
	}

	held := c.Holding
	data := Holding{Queued: held.Queued, DeadLetters: held.DeadLetters}
	switch {
	case c.Kind == schema.KindService:
	case c.ends() && held.isEmpty():
		say("holds nothing")
	case c.ends() && c.Fate == "":
		say("holds %s, and needs a moved or removed block", held.words())
	case c.Fate == graph.Discard:
		say("DISCARDS %s", held.words())
	case c.Fate == graph.Park:
		say("parks %s", held.words())
	case c.Fate == graph.Drain:
		if held.Queued.Count > 0 {
			say("drains %s under its old definition", held.Queued.words(queuedNoun))
		}
		if held.Queued = (Amount{}); !held.isEmpty() {
			say("parks %s", held.words())
		}
	case c.Fate == graph.HandOver:
		if data.hasData() {
			say("hands %s to %s", data.words(), c.To)
		}
		if held.State {
			say("parks its state")
		}
	case c.TakesUp:
		if held.State = held.State && c.StaleState == nil; !held.isEmpty() {
			say("takes up what was parked: %s", held.words())
		}
	default:
		if data.hasData() {
			say("keeps %s", data.words())
		}
		if held.State && c.StaleState == nil {
			say("keeps its cursor and other state")
		}
	}
	if c.StaleState != nil {
		say("its cursor no longer fits, as it was made for the old %s", series(c.StaleState))
	}
	return effects
}

func (c *Change) sets(name, to string) bool {
	return slices.ContainsFunc(c.Edits, func(e Edit) bool { return e.Name == name && string(e.New) == to })
}

// Summary counts the changes, as in "1 to add, 2 to change, 3 to restart". A component counts
// under its action, and also as moved or restarted if it is. Without any it is "no changes".
func (p *Plan) Summary() string {
	counts := map[Action]int{}
	for _, c := range p.Changes {
		counts[c.Action]++
		if c.Action == Update && c.MovedFrom != "" {
			counts[Move]++
		}
		if c.Action != Restart && len(c.Restarts) > 0 {
			counts[Restart]++
		}
	}
	var parts []string
	for _, action := range []Action{Add, Update, Move, Remove, Release, Restart} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	if len(parts) == 0 {
		return "no changes"
	}
	return strings.Join(parts, ", ")
}
