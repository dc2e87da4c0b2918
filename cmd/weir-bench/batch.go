package main

import (
	"context"
	"os"
	"time"
)

// measureBatch times a program from its start to its exit.
func measureBatch(ctx context.Context, t *trial) (sample, error) {
	s, err := t.runToEnd(ctx, untilDone)
	if err != nil {
		return nil, err
	}
	s[rate] = float64(t.count) / s[wallTime]
	return s, t.checkOutput()
}

func measureValidate(ctx context.Context, t *trial) (sample, error) {
	return t.runToEnd(ctx, validateOnly)
}

func (t *trial) runToEnd(ctx context.Context, m mode) (sample, error) {
	p, err := t.start(ctx, m)
	if err != nil {
		return nil, err
	}
	return p.wait()
}

// measureStart times a program from its start to the first byte in an output file.
func measureStart(ctx context.Context, t *trial) (sample, error) {
	p, err := t.start(ctx, untilDone)
	if err != nil {
		return nil, err
	}
	defer p.kill()
	if err := p.await("any output", func() bool { return bytesIn(t.out()) > 0 }); err != nil {
		return nil, err
	}
	first := time.Since(p.started)
	s, err := p.wait()
	if err != nil {
		return nil, err
	}
	s[firstOutput] = milliseconds(first)
	return s, t.checkOutput()
}

// bytesIn adds up the files of a directory, without the hidden ones that are being written.
func bytesIn(dir string) (total int64) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name()[0] != '.' {
			total += info.Size()
		}
	}
	return total
}

func (t *trial) checkOutput() error {
	return checkDirectory(t.path(expectedDir), t.out(), t.program.keepsOrder)
}
