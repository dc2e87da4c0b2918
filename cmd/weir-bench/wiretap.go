package main

import (
	"io"
	"net"
	"sync/atomic"
)

// A wiretap stands in front of the nodes' cluster ports, and counts the bytes of both
// directions: with TLS, and without the headers of TCP and IP.
type wiretap struct {
	bytes     atomic.Int64
	listeners []net.Listener
}

// open returns an address that leads to another, where nothing listens yet.
func (w *wiretap) open() (front, back string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", "", err
	}
	w.listeners = append(w.listeners, listener)
	if back, err = freeAddress(); err != nil {
		return "", "", err
	}
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go w.relay(caller, back)
		}
	}()
	return listener.Addr().String(), back, nil
}

func (w *wiretap) relay(caller net.Conn, address string) {
	callee, err := net.Dial("tcp", address)
	if err != nil {
		_ = caller.Close()
		return
	}
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, io.TeeReader(from, w)) // the nodes see a failure as a closed connection
		_ = to.Close()
	}
	go pass(caller, callee)
	pass(callee, caller)
}

func (w *wiretap) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return len(p), nil
}

func (w *wiretap) close() {
	for _, listener := range w.listeners {
		_ = listener.Close()
	}
}
