package command

import (
	"fmt"
	"io"
)

// watched remembers an error of the content, which the program takes for its end.
type watched struct {
	from io.Reader
	err  error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.from.Read(p)
	if err != io.EOF {
		w.err = err
	}
	return n, err
}

// limited takes a program's output, and stops the program once it cannot. Negative room is no limit.
type limited struct {
	to    io.Writer
	room  int64
	limit string
	stop  func()
	err   error
	// ended says that all of the output has been read.
	ended bool
}

// ReadFrom is how os/exec hands the output over.
func (l *limited) ReadFrom(from io.Reader) (int64, error) {
	n, err := io.Copy(struct{ io.Writer }{l}, from)
	l.ended = err == nil
	return n, err
}

func (l *limited) Write(p []byte) (n int, err error) {
	if l.room >= 0 && int64(len(p)) > l.room {
		err = fmt.Errorf("the program wrote more than %s", l.limit)
	} else {
		n, err = l.to.Write(p)
		l.room -= int64(n)
	}
	if l.err = err; err != nil {
		l.stop()
	}
	return n, err
}
