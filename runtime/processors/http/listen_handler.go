package http

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/runtime/component"
)

// A body up to this size is read in one piece, and a larger one in pieces of this size.
const pieceBytes = 64 << 10

var pieces = sync.Pool{New: func() any { return new([pieceBytes]byte) }}

// refusal is an answer other than 200.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

var (
	errNoSuchPath = &refusal{http.StatusNotFound, "nothing listens on this path"}
	errMethod     = &refusal{http.StatusMethodNotAllowed, "send data with POST or PUT"}
	errCutShort   = &refusal{http.StatusBadRequest, "the body was cut short"}
	errStalled    = &refusal{http.StatusRequestTimeout, "the body stalled"}
	errStopping   = &refusal{http.StatusServiceUnavailable, "weir is stopping"}
	errFull       = &refusal{http.StatusServiceUnavailable, "a queue is full"}
	errNotStored  = &refusal{http.StatusServiceUnavailable, "the body could not be stored"}
)

type handler struct {
	*listener
	in       component.Inbox
	stopping <-chan struct{}
	uri      string
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h.accept(w, r); err != nil {
		h.refuse(w, err)
	}
}

func (h *handler) accept(w http.ResponseWriter, r *http.Request) error {
	switch {
	case r.URL.Path != h.config.Path:
		return errNoSuchPath
	case r.Method != http.MethodPost && r.Method != http.MethodPut:
		return errMethod
	case r.ContentLength > int64(h.config.MaxBodySize):
		return h.tooLarge()
	case h.isStopping():
		return errStopping
	}
	return h.in.Accept(func(large component.ContentWriter) (arrival component.Arrival, err error) {
		if r.ContentLength >= 0 && r.ContentLength <= pieceBytes {
			arrival.Content, err = readSmall(r)
		} else {
			arrival.Content, err = h.stream(w, r, large)
		}
		arrival.Attrs, arrival.From = h.attributes(r), h.uri
		return arrival, err
	})
}

func (h *handler) refuse(w http.ResponseWriter, err error) {
	answer, ok := errors.AsType[*refusal](err)
	switch {
	case ok:
	case errors.Is(err, component.ErrBackPressure):
		answer = errFull
	case h.isStopping():
		answer = errStopping
	default:
		h.log.Error().Err(err).Msg("cannot store a request's body")
		answer = errNotStored
	}
	switch answer.status {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", "POST, PUT")
	case http.StatusRequestEntityTooLarge, http.StatusRequestTimeout:
		w.Header().Set("Connection", "close") // or the server reads on before it answers
	}
	http.Error(w, answer.reason, answer.status)
}

func (h *handler) tooLarge() error {
	return &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes", h.config.MaxBodySize)}
}

func (h *handler) isStopping() bool {
	select {
	case <-h.stopping:
		return true
	default:
		return false
	}
}

func readSmall(r *http.Request) (component.Content, error) {
	body := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, body); err != nil {
		return component.Content{}, readRefusal(err)
	}
	return component.Bytes(body), nil
}

func (h *handler) stream(w http.ResponseWriter, r *http.Request, into component.ContentWriter) (component.Content, error) {
	piece := pieces.Get().(*[pieceBytes]byte)
	defer pieces.Put(piece)
	connection := http.NewResponseController(w)
	for total, renewAt := int64(0), int64(pieceBytes); ; {
		n, readErr := r.Body.Read(piece[:])
		if total += int64(n); total > int64(h.config.MaxBodySize) {
			return component.Content{}, h.tooLarge()
		}
		_, err := into.Write(piece[:n])
		switch {
		case err != nil:
		case readErr == io.EOF:
			return into.Finish()
		case readErr != nil:
			err = readRefusal(readErr)
		case h.isStopping():
			err = errStopping
		case total >= renewAt: // a whole piece earns more time, and a trickle does not
			renewAt = total + pieceBytes
			err = connection.SetReadDeadline(time.Now().Add(h.stall))
		}
		if err != nil {
			return component.Content{}, err
		}
	}
}

func readRefusal(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errStalled
	}
	return errCutShort
}

func (h *handler) attributes(r *http.Request) (attrs component.Attrs) {
	host, _, _ := net.SplitHostPort(r.RemoteAddr) // a TCP address has a port
	attrs = attrs.With(attrRemoteAddress, host)
	if values := r.Header["Content-Type"]; len(values) > 0 {
		attrs = attrs.With(component.AttrMIMEType, values[0])
	}
	if r.URL.RawQuery != "" {
		attrs = attrs.With(attrQuery, r.URL.RawQuery)
	}
	for _, header := range h.headers {
		if values := r.Header[header.key]; len(values) > 0 {
			attrs = attrs.With(header.attribute, strings.Join(values, ", "))
		} else if header.key == "Host" { // which the server takes out of the headers
			attrs = attrs.With(header.attribute, r.Host)
		}
	}
	return attrs.With(component.AttrFilename, h.filename(r))
}

func (h *handler) filename(r *http.Request) string {
	if values := r.Header["Content-Disposition"]; len(values) > 0 {
		_, parameters, _ := mime.ParseMediaType(values[0]) // a malformed one names nothing
		name := parameters["filename"]
		if name = name[strings.LastIndexAny(name, `/\`)+1:]; strings.Trim(name, ".") != "" {
			return name
		}
	}
	var name [40]byte
	return string(strconv.AppendUint(append(name[:0], h.namePrefix...), h.named.Add(1), 10))
}
