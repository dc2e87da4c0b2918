package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/suggest"
)

// maxComparisons bounds the search for renames, which is only a courtesy.
const maxComparisons = 50_000

// refuseDeletions reports deleted processors that hold something, with the blocks that would mend it.
func (m *planner) refuseDeletions(refused []*holder) {
	if len(refused) == 0 {
		return
	}
	refused = m.refuseTogether(refused)
	renames := m.guessRenames(refused)
	for _, h := range refused {
		removed := removedBlock(h.address)
		moved, _ := m.destination(h.trail)
		switch {
		case moved != nil:
			m.errorf(h.address, "It holds %s and is moved to %s, but so is %s. Only one can go on there. In place of its moved block, write:\n\n%s",
				h.holding.words(), moved.Address, m.predecessors[moved.Address].address, removed)
		case m.next.processors[h.address] != nil:
			m.errorf(h.address, "It holds %s, and %s is moved onto its address. Delete it first, in an apply of its own, with:\n\n%s",
				h.holding.words(), m.predecessors[h.address].address, removed)
		default:
			m.refuseUndefined(h.address, "holds "+h.holding.words(), renames[h])
		}
	}
}

// refuseUndefined reports a processor, module or flow. Renamed is a guess, or empty.
func (m *planner) refuseUndefined(address graph.Address, holds string, renamed graph.Address) {
	rename := "If it was renamed, add a moved block. "
	if renamed != "" {
		rename = fmt.Sprintf("If %s is its new name, add:\n\nmoved {\n  from = %s\n  to   = %s\n}\n\n", renamed, hclString(address), hclString(renamed))
	}
	m.errorf(address, "It is no longer defined, but %s. %sTo delete it, add:\n\n%s", holds, rename, removedBlock(address))
}

func removedBlock(address graph.Address) string {
	return fmt.Sprintf("removed {\n  from  = %s\n  queue = \"drain\"\n}\n\n"+
		`"drain" finishes its queue under the old definition and keeps its dead letters and state. "discard" deletes all of it. `+
		"The address of another processor hands the queue and the dead letters to that one.", hclString(address))
}

var templateEscapes = strings.NewReplacer("${", "$${", "%{", "%%{")

func hclString(address graph.Address) string {
	return templateEscapes.Replace(strconv.Quote(string(address)))
}

// guessRenames pairs deleted processors with the added ones of their type that resemble them most.
func (m *planner) guessRenames(deleted []*holder) map[*holder]graph.Address {
	added := map[string][]*graph.Processor{}
	for _, p := range m.next.Processors {
		if m.predecessors[p.Address] == nil {
			added[p.Type] = append(added[p.Type], p)
		}
	}
	type pair struct {
		old   *holder
		new   *graph.Processor
		score int
	}
	var pairs []pair
	compared := 0
	for _, h := range deleted {
		candidates := added[h.definition.Type]
		if compared += len(candidates); compared > maxComparisons {
			break
		}
		for _, p := range candidates {
			if score := resemblance(h.definition, p); score > 0 {
				pairs = append(pairs, pair{h, p, score})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return b.score - a.score })
	renames, taken := map[*holder]graph.Address{}, map[*graph.Processor]bool{}
	for _, pair := range pairs {
		if renames[pair.old] == "" && !taken[pair.new] {
			renames[pair.old], taken[pair.new] = pair.new.Address, true
		}
	}
	return renames
}

func resemblance(a, b *graph.Processor) (score int) {
	name := func(p *graph.Processor) string {
		return string(p.Address[strings.LastIndexByte(string(p.Address), '.')+1:])
	}
	if sameJSON(a.Properties, b.Properties) {
		score += 4
	}
	if len(a.From) > 0 && slices.Equal(a.From, b.From) {
		score += 2
	}
	if name(a) == name(b) {
		score += 3
	} else if suggest.Closest(name(a), []string{name(b)}) != "" {
		score++
	}
	return score
}
