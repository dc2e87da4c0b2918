package raftstate

import (
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/rs/zerolog"
)

// newRaftLogger sends all that raft says to the debug level: it calls a routine
// election a warning, and its real failures reach the caller as errors.
func newRaftLogger(log zerolog.Logger) hclog.Logger {
	level := hclog.Debug
	if max(log.GetLevel(), zerolog.GlobalLevel()) > zerolog.DebugLevel {
		level = hclog.Off
	}
	return hclog.New(&hclog.LoggerOptions{Name: "raft", Level: level, DisableTime: true, Output: debugWriter{log}})
}

type debugWriter struct{ log zerolog.Logger }

func (w debugWriter) Write(line []byte) (int, error) {
	w.log.Debug().Msg(strings.TrimSpace(string(line)))
	return len(line), nil
}
