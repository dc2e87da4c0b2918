package json

import (
	"errors"
	"io"

	"github.com/weir/weir/runtime/record/internal/input"
)

var errOpenComment = errors.New("the JSON stops in the middle of a comment")

type commentState uint8

const (
	inValue commentState = iota
	inString
	afterBackslash
	afterSlash
	inLineComment
	inBlockComment
	afterStar
)

// uncommenter turns comments into spaces, so that what is left keeps its lines.
type uncommenter struct {
	source io.Reader
	state  commentState
}

func (u *uncommenter) Read(p []byte) (int, error) {
	n, err := u.source.Read(p)
	for i, c := range p[:n] {
		before := u.state
		u.state = before.next(c)
		switch {
		case before == afterSlash && u.state == inValue:
			p[i] = '/' // it began no comment, so it is a fault
		case max(before, u.state) >= afterSlash && c != '\n' && c != '\r':
			p[i] = ' '
		}
	}
	if input.Ended(err) && u.state >= afterSlash && u.state != inLineComment {
		err = errOpenComment
	}
	return n, err
}

func (s commentState) next(c byte) commentState {
	switch {
	case s == inValue && c == '"', s == afterBackslash:
		return inString
	case s == inValue && c == '/':
		return afterSlash
	case s == inString && c == '\\':
		return afterBackslash
	case s == afterSlash && c == '/':
		return inLineComment
	case s == afterSlash && c == '*', s == afterStar && c != '/' && c != '*':
		return inBlockComment
	case s == inBlockComment && c == '*':
		return afterStar
	case s == inString && c == '"', s == afterSlash, s == afterStar && c == '/', (s == inString || s == inLineComment) && (c == '\n' || c == '\r'):
		return inValue
	}
	return s
}
