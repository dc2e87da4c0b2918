package engine

import (
	"slices"
	"sync"

	"github.com/weir/weir/runtime/component"
)

// maxReasons is how many different reasons for failure a stage remembers.
const maxReasons = 5

// Reason is one cause of failures, with the first place where it was met.
type Reason struct {
	Message  string `json:"message"`
	Count    int64  `json:"count"`
	Filename string `json:"filename,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// tally is what a stage has done. It holds no pointer to shared memory, so a copy is a snapshot.
type tally struct {
	in, out, records                      int64
	failed, deadLetters, expired, damaged int64
	reasons                               [maxReasons]Reason
}

func (t *tally) noteFailure(f *component.FlowFile, message string, line int) {
	filename, _ := f.Attrs.Get(component.AttrFilename)
	t.failed++
	t.addReason(Reason{message, 1, filename, line})
}

func (t *tally) noteDamage(files int64, cause error) {
	t.failed += files
	t.damaged += files
	t.addReason(Reason{Message: cause.Error(), Count: files})
}

func (t *tally) addReason(r Reason) {
	for i := range t.reasons {
		if known := &t.reasons[i]; known.Count == 0 {
			*known = r
			return
		} else if known.Message == r.Message {
			known.Count += r.Count
			return
		}
	}
}

func (t *tally) knownReasons() []Reason {
	return slices.DeleteFunc(slices.Clone(t.reasons[:]), func(r Reason) bool { return r.Count == 0 })
}

// meter is what a stage has committed since the engine started, and its present trouble.
type meter struct {
	mu         sync.Mutex
	total      tally
	problem    string
	unfinished bool
	// transfers holds, by node, why FlowFiles cannot be sent there.
	transfers map[string]string
}

// count adds a committed transaction's tally.
func (s *stage) count(t *tally) {
	m := &s.meter
	m.mu.Lock()
	m.total.in += t.in
	m.total.out += t.out
	m.total.records += t.records
	m.total.failed += t.failed
	m.total.deadLetters += t.deadLetters
	m.total.expired += t.expired
	m.total.damaged += t.damaged
	for i := 0; i < maxReasons && t.reasons[i].Count > 0; i++ {
		m.total.addReason(t.reasons[i])
	}
	m.mu.Unlock()
	if first := t.reasons[0]; t.failed > 0 {
		line := s.failureLog.Warn().Int64("failed", t.failed)
		if first.Filename != "" {
			line.Str("filename", first.Filename)
		}
		if first.Line > 0 {
			line.Int("line", first.Line)
		}
		line.Msg(first.Message)
	}
}

// report sets what keeps the stage from working, or clears it. A change is logged.
func (s *stage) report(trouble error) {
	problem := ""
	if trouble != nil {
		problem = s.engine.describe(trouble)
	}
	switch problem {
	case s.meter.setProblem(problem):
	case "":
		s.log.Info().Msg("working again")
	default:
		s.log.Error().Msg(problem)
	}
}

func (m *meter) setProblem(problem string) (before string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before, m.problem = m.problem, problem
	return before
}

func (m *meter) setTransferProblem(node, problem string) (before string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before = m.transfers[node]
	if delete(m.transfers, node); problem != "" {
		if m.transfers == nil {
			m.transfers = map[string]string{}
		}
		m.transfers[node] = problem
	}
	return before
}

// setUnfinished notes that a source was stopped with data left to take.
func (s *stage) setUnfinished() {
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	s.meter.unfinished = true
}
