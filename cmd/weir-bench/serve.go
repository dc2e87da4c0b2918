package main

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"time"
)

const (
	connectionCount = 256
	// postPeriod paces the latency workload at 1,000 posts a second.
	postPeriod = time.Millisecond
)

// A server is a program that runs the http flow, with the connections to it.
type server struct {
	*trial
	process     *process
	connections []net.Conn
	ledger      ledger
}

func freeAddress() (string, error) {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return probe.Addr().String(), probe.Close()
}

func (t *trial) serve(ctx context.Context) (*server, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	_, t.port, _ = net.SplitHostPort(address)
	p, err := t.start(ctx, untilStopped)
	if err != nil {
		return nil, err
	}
	s := &server{trial: t, process: p, ledger: make(ledger, t.count)}
	connect := func() bool {
		conn, err := net.DialTimeout("tcp", address, patience)
		if err == nil {
			s.connections = append(s.connections, conn)
		}
		return err == nil
	}
	for range connectionCount {
		if err := p.await("a connection to "+address, connect); err != nil {
			s.close()
			return nil, err
		}
	}
	for _, conn := range s.connections {
		if err := greet(conn); err != nil {
			s.close()
			return nil, p.withLog(err)
		}
	}
	return s, nil
}

func (s *server) hangUp() {
	for _, conn := range s.connections {
		_ = conn.Close()
	}
}

func (s *server) close() {
	s.hangUp()
	s.process.kill()
}

func (s *server) postsWritten() int { return int(bytesIn(s.out()) / postSize) }

// deliver sends the posts, and waits until the acknowledged ones can all be in the output.
func (s *server) deliver(ctx context.Context, ids <-chan int) error {
	if err := s.ledger.send(ctx, s.connections, ids); err != nil {
		return s.process.withLog(err)
	}
	acknowledged := s.ledger.acknowledged()
	return s.process.await("the last acknowledged post", func() bool { return s.postsWritten() >= acknowledged })
}

// finish stops the server and checks its output, whose ids it returns in order.
func (s *server) finish() (sample, []int, error) {
	s.hangUp()
	used, err := s.process.stop()
	if err != nil {
		return nil, nil, err
	}
	output, err := os.ReadFile(filepath.Join(s.out(), "out.jsonl"))
	if err != nil {
		return nil, nil, err
	}
	ids, err := s.ledger.check(output, s.program.keepsOrder)
	used[refusals] = float64(s.count - len(ids))
	return used, ids, err
}

// measureThroughput keeps every connection busy. The time runs from the first post until the
// last is in the output, so that acknowledging early gains nothing.
func measureThroughput(ctx context.Context, t *trial) (sample, error) {
	s, err := t.serve(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	ids := make(chan int, t.count)
	for id := range t.count {
		ids <- id
	}
	close(ids)
	began := time.Now()
	if err := s.deliver(ctx, ids); err != nil {
		return nil, err
	}
	took := time.Since(began).Seconds()
	used, written, err := s.finish()
	if err != nil {
		return nil, err
	}
	used[wallTime], used[rate] = took, float64(len(written))/took
	return used, nil
}

// measureLatency is an open loop: each post is timed from when it was due, so a stall counts
// against all the posts that it holds up. Pacing and polling each add up to a timer's tick.
func measureLatency(ctx context.Context, t *trial) (sample, error) {
	s, err := t.serve(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	pacing, stopPacing := context.WithCancel(ctx)
	defer stopPacing()
	began, ids := time.Now(), make(chan int, t.count)
	due := func(id int) time.Time { return began.Add(time.Duration(id) * postPeriod) }
	go func() {
		defer close(ids)
		for id := 0; id < t.count && pacing.Err() == nil; id++ {
			time.Sleep(time.Until(due(id)))
			ids <- id
		}
	}()
	stopWatching := s.watchOutput()
	err = s.deliver(ctx, ids)
	arrivals := stopWatching()
	if err != nil {
		return nil, err
	}
	used, written, err := s.finish()
	if err != nil {
		return nil, err
	}
	// A refused post has not arrived by the end of the run, and counts as that late.
	latencies := make([]float64, t.count)
	for id := range latencies {
		latencies[id] = milliseconds(time.Since(due(id)))
	}
	for line, id := range written {
		latencies[id] = milliseconds(arrivals[line].Sub(due(id)))
	}
	used[p50Latency], used[p99Latency] = quantile(latencies, 0.5), quantile(latencies, 0.99)
	return used, nil
}

// watchOutput notes when each line appears. All have one size, so it need not read them.
func (s *server) watchOutput() (stop func() []time.Time) {
	var arrivals []time.Time
	look := func() {
		for written, now := s.postsWritten(), time.Now(); len(arrivals) < written; {
			arrivals = append(arrivals, now)
		}
	}
	stopped := make(chan struct{})
	go func() {
		for ticks := time.Tick(pollPeriod); ; look() {
			select {
			case <-ticks:
			case stopped <- struct{}{}:
				return
			}
		}
	}()
	return func() []time.Time {
		<-stopped
		look()
		return arrivals
	}
}
