package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

const redrawPeriod = 250 * time.Millisecond

// liveScreen keeps a changing text at the bottom of a terminal, below the lines that are
// written to it. Elsewhere it only passes the lines on. It is safe for concurrent use.
type liveScreen struct {
	to    io.Writer
	mu    sync.Mutex
	shown string
}

func (s *liveScreen) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := io.WriteString(s.to, s.eraser()+string(line)+s.shown)
	return len(line), err
}

// eraser moves the cursor up over what is shown, and clears from there.
func (s *liveScreen) eraser() string {
	if s.shown == "" {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", strings.Count(s.shown, "\n"))
}

func (s *liveScreen) replace(next string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if next != s.shown {
		_, _ = io.WriteString(s.to, s.eraser()+next)
		s.shown = next
	}
}

// show redraws what render returns until the returned function is called, which erases it.
func (s *liveScreen) show(render func() string) (stop func()) {
	if !isTerminal(s.to) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for ticks := time.Tick(redrawPeriod); ; {
			select {
			case <-ticks:
				s.replace(s.fit(render()))
			case <-done:
				s.replace("")
				return
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

// fit cuts a text to the window, since lines that wrap or scroll away cannot be erased.
func (s *liveScreen) fit(whole string) string {
	width, height, err := term.GetSize(int(s.to.(*os.File).Fd()))
	if err != nil || height < 3 {
		return ""
	}
	lines := strings.Split(strings.TrimRight(whole, "\n"), "\n")
	if hidden := len(lines) - (height - 2); hidden > 1 {
		lines = append(lines[:height-2], fmt.Sprintf("and %d more", hidden))
	}
	for i, line := range lines {
		lines[i] = text.Trim(line, width-1)
	}
	return strings.Join(lines, "\n") + "\n"
}
