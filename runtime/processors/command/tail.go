package command

import (
	"bytes"
	"fmt"
	"sync"
)

// tailBytes leaves room within the engine's limit on an error's message.
const tailBytes = 1500

// tail keeps the end of what a program prints.
type tail struct {
	mu    sync.Mutex
	text  []byte
	isCut bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if extra := len(t.text) - tailBytes; extra > 0 {
		t.text, t.isCut = t.text[:copy(t.text, t.text[extra:])], true
	}
	return len(p), nil
}

// take returns the text and forgets it. What is left of a line that was cut is dropped, since
// half a secret would escape redaction.
func (t *tail) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := bytes.TrimSpace(t.text)
	if t.isCut {
		_, rest, _ := bytes.Cut(text, []byte("\n"))
		text = append([]byte("... "), rest...)
	}
	t.text, t.isCut = nil, false
	return string(text)
}

// explain adds the text, if there is any, to an error.
func (t *tail) explain(err error) error {
	if text := t.take(); text != "" {
		return fmt.Errorf("%w: %s", err, text)
	}
	return err
}
