package inspect

import (
	"slices"

	"github.com/weir/weir/runtime/engine"
)

// maxDamage bounds the findings that a report spells out.
const maxDamage = 100

// Report is what a data directory holds.
type Report struct {
	Directory string `json:"directory"`
	// Processors are those that hold anything, by project and address.
	Processors []*Processor `json:"processors"`
	Space      Space        `json:"space"`
	// Events counts the provenance events that can be read.
	Events int64    `json:"events"`
	Damage []Damage `json:"damage"`
	// MoreDamage counts the findings that are not listed.
	MoreDamage int64 `json:"more_damage"`
	Exported   int64 `json:"exported"`
}

// Processor is what one processor holds.
type Processor struct {
	Project     string        `json:"project"`
	Address     string        `json:"address"`
	Queued      engine.Amount `json:"queued"`
	DeadLetters engine.Amount `json:"dead_letters"`
	// Damaged is in pages that a run could not read, and has set aside.
	Damaged engine.Amount `json:"damaged"`
	// StateKeys counts what it remembers, such as the files that it has read.
	StateKeys int64 `json:"state_keys"`
	// Pins is the size of the content files that it keeps on disk, alone or with others.
	Pins int64 `json:"pins"`
}

func (p *Processor) amount(holding engine.Holding) *engine.Amount {
	return map[engine.Holding]*engine.Amount{engine.Queued: &p.Queued, engine.DeadLetters: &p.DeadLetters, engine.Damaged: &p.Damaged}[holding]
}

// Damage is one thing that is not as it was written.
type Damage struct {
	Project string `json:"project,omitempty"`
	Address string `json:"address,omitempty"`
	// FlowFile and Filename are set if the damage is in one FlowFile's content.
	FlowFile string `json:"flowfile,omitempty"`
	Filename string `json:"filename,omitempty"`
	// Message names the file and, where the format has one, the offset.
	Message string `json:"message"`
}

// fromLog starts what the store has logged. It may speak of repairs, which only a start makes.
const fromLog = "a start would report: "

// addDamage prefers a reader's finding, which has a place, to the same in the log.
func (r *Report) addDamage(d Damage) {
	r.Damage = slices.DeleteFunc(r.Damage, func(known Damage) bool { return known.Message == fromLog+d.Message })
	switch {
	case slices.ContainsFunc(r.Damage, func(known Damage) bool { return known == d || fromLog+known.Message == d.Message }):
	case len(r.Damage) < maxDamage:
		r.Damage = append(r.Damage, d)
	default:
		r.MoreDamage++
	}
}
