package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/weir/weir/runtime/engine"
)

// runSummary is what run prints at its end.
type runSummary struct {
	// Complete says that this run set nothing aside and left nothing to do.
	Complete bool    `json:"complete"`
	Seconds  float64 `json:"seconds"`
	engine.Status
	// hints leads the commands that the summary suggests to the run's data directory.
	hints hints
}

func newRunSummary(status engine.Status, took time.Duration) runSummary {
	s := runSummary{Complete: true, Seconds: took.Round(time.Millisecond).Seconds(), Status: status}
	for _, p := range status.Processors {
		if p.SetAside > 0 || p.Queued.Count > 0 || p.Problem != "" || p.Unfinished {
			s.Complete = false
		}
	}
	for _, p := range status.Parked {
		s.Complete = s.Complete && p.Queued.Count == 0
	}
	return s
}

func (s runSummary) print(w io.Writer, format *formatFlag) error {
	if format.isJSON() {
		return printJSON(w, s)
	}
	var out strings.Builder
	out.WriteString(processorTable(s.Status, false))
	out.WriteString(statusNotes(s.Status, s.hints, true))
	fmt.Fprintf(&out, "\nRan for %s.\n", time.Duration(s.Seconds*float64(time.Second)).Round(time.Millisecond))
	_, err := io.WriteString(w, out.String())
	return err
}
