package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weir/weir/lang/schema"
)

// form is the set of what a connection may carry.
type form int

const (
	asBytes form = 1 << iota
	asRecords
	eitherForm = asBytes | asRecords
)

type processor struct {
	kind, name string
	settings   []string
	from       []string
	model      behaviour
	readers    map[string][]*processor
	dropped    []string
	deadLetter bool
	reorders   bool
}

func (p *processor) keepsDeadLetters() bool {
	return p.deadLetter || len(p.readers[schema.Failure]) == 0 && !slices.Contains(p.dropped, schema.Failure)
}

type outlet struct {
	processor    *processor
	relationship string
	form         form
	// looped says that FlowFiles here may have been round a cycle.
	looped bool
}

// flow is a random flow, as HCL and as a model.
type flow struct {
	random     *rand.Rand
	processors []*processor
	services   []string
	sourceOf   map[string]*processor // by sender
	// open is the outlets that nothing reads yet.
	open []outlet
}

func randomFlow(random *rand.Rand, senders map[string][]item) *flow {
	f := &flow{random: random, sourceOf: map[string]*processor{}}
	if senders[polled] != nil {
		f.sourceOf[polled] = f.add("cursor", failingOn(), asBytes)
		f.sourceOf[polled].settings = []string{`every = "2ms"`, quickRetry(3)}
		f.open = append(f.open, outlet{processor: f.sourceOf[polled], relationship: schema.Success, form: asBytes})
	}
	if senders[callers[0]] != nil {
		door := f.add("door", failingOn(), asBytes)
		f.sourceOf[callers[0]], f.sourceOf[callers[1]] = door, door
		f.open = append(f.open, outlet{processor: door, relationship: schema.Success, form: asBytes})
	}
	for range 1 + random.IntN(6) {
		f.grow()
	}
	for len(f.open) > 0 {
		if last := f.open[len(f.open)-1]; last.relationship != schema.Success && random.IntN(4) == 0 {
			f.open = f.open[:len(f.open)-1]
			if len(last.processor.readers[last.relationship]) == 0 {
				last.processor.dropped = append(last.processor.dropped, last.relationship)
				last.processor.deadLetter = last.processor.deadLetter && last.relationship != schema.Failure
			}
		} else {
			f.addSink(f.funnel(3))
		}
	}
	return f
}

func quickRetry(attempts int) string {
	return fmt.Sprintf("retry {\n      attempts = %d\n      backoff = \"1ms\"\n      max_backoff = \"2ms\"\n    }", attempts)
}

// grow adds a step to some of the open outlets.
func (f *flow) grow() {
	from := f.funnel(pick(f.random, 1, 1, 1, 2))
	if f.random.IntN(4) == 0 {
		f.open = append(f.open, from[0]) // fan-out
	}
	size := pick(f.random, 1, 1, 2, 500)
	switch f.random.IntN(15) {
	case 0:
		f.step("update_attribute", `set = { next = "number(attr.key) + 1" }`, failingOn(keyNotANumber), 0, from, schema.Success)
	case 1:
		f.step("route_on_attribute", routesOver("int(number(attr.key))"), routingByKey, 0, from, "even", "third", "unmatched")
	case 2:
		f.step("split_text", fmt.Sprint("lines = ", size), splitting(size), asBytes, from, schema.Success, schema.Original)
	case 3:
		f.step("split_record", fmt.Sprint("records = ", size), splitting(size, unreadable), asRecords, from, schema.Success, schema.Original)
	case 4, 5, 6:
		f.step("update_record", `set = { n = "record.n + 1" }`, incrementing, asRecords, from, schema.Success)
	case 7:
		f.step("route_record", routesOver("record.n"), routingRows, asRecords, from, "even", "third", "unmatched")
	case 8:
		f.step("spoil", "", failingOn(keySpoils), asBytes, from, schema.Success)
	case 9:
		f.addCycle(from)
	case 10:
		f.open = append(f.open, outlet{f.addSink(from), schema.Success, asBytes, looped(from)})
	case 11:
		f.addRetryLoop(from)
	case 12:
		f.addMerge(from)
	case 13:
		f.addWait(from)
	case 14:
		f.addDetectors(from)
	}
}

// addRetryLoop fails each FlowFile once and reads that failure itself, so that it has to wait.
func (f *flow) addRetryLoop(from []outlet) {
	for _, o := range from {
		if o.form == eitherForm {
			o = f.tag(o)
		}
		p := f.add("update_attribute", failingOn(), 0, o)
		p.settings, p.reorders = append(p.settings, `set = { tries = "number(attr['error.count']) + 1" }`), true
		p.from = append(p.from, p.name+"."+schema.Failure)
		f.open = append(f.open, outlet{p, schema.Success, o.form, o.looped})
	}
}

func routesOver(number string) string {
	return fmt.Sprintf(`routes = { even = "%s %% 2 == 0", third = "%[1]s %% 3 == 0" }`, number)
}

// funnel takes up to so many open outlets. If it takes several, each first adds a tag to the trail.
func (f *flow) funnel(most int) (from []outlet) {
	for range min(most, len(f.open)) {
		// The latest are favoured, which makes chains.
		at := max(f.random.IntN(len(f.open)), f.random.IntN(len(f.open)))
		from, f.open = append(from, f.open[at]), slices.Delete(f.open, at, at+1)
	}
	for i := 0; i < len(from) && len(from) > 1; i++ {
		from[i] = f.tag(from[i])
	}
	return from
}

func (f *flow) tag(from outlet) outlet {
	tag := fmt.Sprint(">", len(f.processors))
	p := f.add("update_attribute", tagging(tag), 0, from)
	p.settings = append(p.settings, fmt.Sprintf(`set = { trail = "attr.trail + '%s'" }`, tag))
	return outlet{p, schema.Success, worksOn(0, from.form), from.looped}
}

// worksOn returns the form that a processor sees, given what it takes, or 0 for either.
func worksOn(takes, arrives form) form {
	switch {
	case takes != 0:
		return takes
	case arrives == eitherForm:
		return asBytes
	}
	return arrives
}

func arriving(from []outlet) (all form) {
	for _, o := range from {
		all |= o.form
	}
	return all
}

func looped(from []outlet) bool {
	return slices.ContainsFunc(from, func(o outlet) bool { return o.looped })
}

func (f *flow) add(kind string, model behaviour, takes form, from ...outlet) *processor {
	p := &processor{kind: kind, name: fmt.Sprint("p", len(f.processors)), model: model, readers: map[string][]*processor{}}
	f.processors = append(f.processors, p)
	if len(from) == 0 {
		return p
	}
	for _, o := range from {
		p.read(o)
	}
	switch works := worksOn(takes, arriving(from)); {
	case arriving(from) == works:
	case works == asRecords:
		p.settings = append(p.settings, `reader = "jsonl"`)
	default:
		p.settings = append(p.settings, `writer = "jsonl"`)
	}
	p.settings = append(p.settings, quickRetry(2+f.random.IntN(2)))
	switch f.random.IntN(14) {
	case 0, 1:
		p.settings = append(p.settings, "queue { "+pick(f.random, "max_count = 1", "max_count = 4", `max_size = "1KB"`)+" }")
	case 2:
		p.settings, p.reorders = append(p.settings, `queue { order = "`+pick(f.random, "oldest", "newest", "priority")+`" }`), true
	case 3:
		p.settings, p.reorders = append(p.settings, fmt.Sprint("concurrency = ", 1+f.random.IntN(3))), true
	}
	return p
}

func (p *processor) read(o outlet) {
	p.from = append(p.from, o.processor.name+"."+o.relationship)
	o.processor.readers[o.relationship] = append(o.processor.readers[o.relationship], p)
}

// step adds a processor, and opens its relationships and perhaps its failure.
func (f *flow) step(kind, setting string, model behaviour, takes form, from []outlet, relationships ...string) *processor {
	p := f.add(kind, model, takes, from...)
	p.settings = append(p.settings, setting)
	arrives := arriving(from)
	works := worksOn(takes, arrives)
	switch f.random.IntN(6) {
	case 0, 1:
		p.deadLetter = f.random.IntN(3) == 0
		failsAs := works
		if takes == asRecords {
			failsAs = asBytes
		}
		f.open = append(f.open, outlet{p, schema.Failure, failsAs, looped(from)})
	case 2:
		p.dropped = append(p.dropped, schema.Failure)
	}
	for _, name := range slices.Backward(relationships) {
		if name != schema.Original {
			f.open = append(f.open, outlet{p, name, works, looped(from)})
		} else if f.random.IntN(3) == 0 {
			f.open = append(f.open, outlet{p, name, arrives, looped(from)})
		}
	}
	return p
}

func (f *flow) addSink(from []outlet) *processor {
	if f.random.IntN(2) == 0 {
		return f.step("ledger", "picky = true", delivering(keyRejected, keyTimesOut, keyCrashes), asBytes, from)
	}
	return f.add("ledger", delivering(), asBytes, from...)
}

// addCycle sends each FlowFile round as often as its attribute laps says. The count of
// laps tells the paths apart, so nothing goes round two cycles.
func (f *flow) addCycle(from []outlet) {
	if looped(from) {
		for _, o := range from {
			f.open = append(f.open, f.tag(o))
		}
		return
	}
	works := worksOn(0, arriving(from))
	count := f.add("update_attribute", countingLaps, 0, from...)
	count.settings = append(count.settings, `set = { lap = "number(attr.lap) + 1" }`)
	decide := f.add("route_on_attribute", looping, 0, outlet{count, schema.Success, works, true})
	decide.settings = append(decide.settings, `routes = { again = "number(attr.lap) < number(attr.laps)" }`)
	count.read(outlet{decide, "again", works, true})
	f.open = append(f.open, outlet{decide, "unmatched", works, true})
}

func (f *flow) hcl() string {
	var text strings.Builder
	text.WriteString("flow \"f\" {\n")
	for _, service := range f.services {
		text.WriteString("  " + service + "\n")
	}
	for _, p := range f.processors {
		lines := slices.Clone(p.settings)
		if len(p.from) > 0 {
			lines = append(lines, "from = ["+strings.Join(p.from, ", ")+"]")
		}
		if len(p.dropped) > 0 {
			lines = append(lines, `drop = ["`+strings.Join(p.dropped, `", "`)+`"]`)
		}
		if p.deadLetter {
			lines = append(lines, "dead_letter = true")
		}
		fmt.Fprintf(&text, "  processor %q %q {\n    %s\n  }\n", p.kind, p.name, strings.Join(lines, "\n    "))
	}
	return text.String() + "}\n"
}
