package cluster

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"
)

const (
	idleTimeout = 90 * time.Second
	// callBuffer is the largest TLS record, so that a transfer sends full ones.
	callBuffer = 16 << 10
)

type peerKey struct{}

// Handle serves calls from nodes, this one included. The pattern is an http.ServeMux's, without
// a host; paths under /cluster/ are taken. Only members reach a handler, and Caller names the
// one that did. Until a pattern is registered it answers 404, which a caller may meet while
// this node starts.
func (n *Node) Handle(pattern string, handler http.Handler) { n.mux.Handle(pattern, handler) }

// Caller returns the name of the node that sent a request to a handler, as its certificate proves it.
func Caller(r *http.Request) string { return callerOf(r).name }

func callerOf(r *http.Request) peer {
	caller, _ := r.Context().Value(peerKey{}).(peer)
	return caller
}

// Client returns a client whose URLs name nodes: http://NAME/path. It speaks mutual TLS
// whatever the scheme, keeps connections, and streams bodies; a call to this node stays in the
// process. An unknown name fails with raftstate.ErrNoNode. Only connecting has a time-out, so
// give each request a context that ends. Calls need no quorum.
func (n *Node) Client() *http.Client { return &http.Client{Transport: byName{n}} }

// Do sends a request to a node, like Client. Its URL needs only a path. The caller closes the body.
func (n *Node) Do(ctx context.Context, node string, request *http.Request) (*http.Response, error) {
	return n.Client().Do(redirect(ctx, request, node))
}

func redirect(ctx context.Context, request *http.Request, host string) *http.Request {
	request = request.Clone(ctx)
	request.URL.Scheme, request.URL.Host, request.Host = "http", host, ""
	return request
}

// byName puts ids in the place of names, so that no connection is reused for a later node of the same name.
type byName struct{ *Node }

func (n byName) RoundTrip(request *http.Request) (*http.Response, error) {
	node, err := n.state.NodeNamed(request.URL.Host)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	return n.transport.RoundTrip(redirect(request.Context(), request, node.ID))
}

func (n *Node) serveCalls() {
	n.mux.HandleFunc("POST "+proposePath, n.servePropose)
	n.mux.Handle("POST "+pulsePath, serveJSON(n.answerPulse))
	n.mux.Handle("POST "+greetPath, serveJSON(n.answerGreeting))
	n.mux.Handle("POST "+joinPath, serveJSON(n.admit))
	n.mux.Handle("POST "+staysPath, serveJSON(n.stays))
	n.calls = newConnQueue()
	n.server = &http.Server{
		Handler: http.HandlerFunc(n.serveCall), IdleTimeout: 2 * idleTimeout, ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:    log.New(warningWriter{n}, "", 0),
		BaseContext: func(net.Listener) context.Context { return n.life },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, peerKey{}, conn.(*peerConn).peer)
		},
	}
	n.transport = &http.Transport{
		DialContext: n.dialCall, DisableCompression: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: idleTimeout,
		ReadBufferSize: callBuffer, WriteBufferSize: callBuffer,
	}
	n.tasks.Go(func() { _ = n.server.Serve(n.calls) }) // until Close
}

func (n *Node) serveCall(w http.ResponseWriter, r *http.Request) {
	n.handling.RLock()
	defer n.handling.RUnlock()
	switch caller := callerOf(r); {
	case n.life.Err() != nil:
		http.Error(w, "this node is stopping", http.StatusServiceUnavailable)
	case caller == peer{} && r.URL.Path != joinPath:
		w.Header().Set("Connection", "close")
		http.Error(w, "this is the cluster port of weir, which only nodes may call", http.StatusUnauthorized)
	case caller == peer{}:
		w.Header().Set("Connection", "close")
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(joinTimeout))
		n.mux.ServeHTTP(w, r)
	case caller.era > n.era:
		http.Error(w, "this node was left out of a recovery of the cluster", http.StatusForbidden)
	case n.shutOut(caller):
		http.Error(w, fmt.Sprintf("node %q has been removed from the cluster", caller.name), http.StatusGone)
	default:
		n.mux.ServeHTTP(w, r)
	}
}

func (n *Node) dialCall(ctx context.Context, _, address string) (net.Conn, error) {
	id, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if id == n.state.ID() {
		client, server := net.Pipe()
		n.calls.offer(&peerConn{server, n.self(), server})
		return client, nil
	}
	conn, err := n.dial(ctx, id, httpProtocol)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

type warningWriter struct{ *Node }

func (w warningWriter) Write(line []byte) (int, error) {
	w.log.Warn().Msg(string(line))
	return len(line), nil
}
