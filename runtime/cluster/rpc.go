package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
)

// The cluster's own calls, in JSON.
const (
	proposePath = "/cluster/propose"
	pulsePath   = "/cluster/pulse"
	greetPath   = "/cluster/greet"
	joinPath    = "/cluster/join"
	staysPath   = "/cluster/stays"

	maxMessage = 64 << 10
)

// callError is an error with its HTTP status.
type callError struct {
	status  int
	message string
}

func (e *callError) Error() string { return e.message }

// statusOf returns the status of a call that was answered with an error, or else 0.
func statusOf(err error) int {
	if answered, is := errors.AsType[*callError](err); is {
		return answered.status
	}
	return 0
}

func serveJSON[Request, Answer any](answer func(context.Context, peer, Request) (Answer, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxMessage)).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		result, err := answer(r.Context(), callerOf(r), request)
		respond(w, result, err)
	})
}

func respond(w http.ResponseWriter, answer any, err error) {
	switch status := statusOf(err); {
	case err == nil:
		_ = json.NewEncoder(w).Encode(answer) // the caller notices
	case status != 0:
		http.Error(w, err.Error(), status)
	default:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

func call(ctx context.Context, via http.RoundTripper, id, path string, request, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return post(ctx, via, id, path, bytes.NewReader(body), answer)
}

func post(ctx context.Context, via http.RoundTripper, id, path string, body io.Reader, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+id+path, body)
	if err != nil {
		return err
	}
	response, err := via.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return &callError{response.StatusCode, strings.TrimSpace(string(data))}
	}
	return json.Unmarshal(data, answer)
}

// callOnce makes a call on a connection of its own, and closes that.
func callOnce(ctx context.Context, conn net.Conn, path string, request, answer any) error {
	defer func() { _ = conn.Close() }()
	return call(ctx, &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}, "node", path, request, answer)
}
