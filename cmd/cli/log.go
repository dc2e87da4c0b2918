package cli

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
)

// logFlags says how a node logs.
type logFlags struct {
	level  string
	format formatFlag
}

func addLogFlags(cmd *cobra.Command) *logFlags {
	flags := &logFlags{format: formatFlag{name: formatText, allowed: []string{formatText, formatJSON}}}
	cmd.Flags().StringVar(&flags.level, "log-level", "info", "log from `LEVEL` up: debug, info, warn, error")
	cmd.Flags().Var(&flags.format, "log-format", "how to log: text, json")
	return flags
}

// open returns the writer for zerolog's lines, and their least level.
func (f *logFlags) open(to io.Writer, color bool) (io.Writer, zerolog.Level, error) {
	if !slices.Contains([]string{"debug", "info", "warn", "error"}, f.level) {
		return nil, 0, errors.New("--log-level takes debug, info, warn or error")
	}
	level, err := zerolog.ParseLevel(f.level)
	if f.format.isJSON() {
		return to, level, err
	}
	return zerolog.ConsoleWriter{
		Out: to, NoColor: !color, TimeFormat: time.DateTime,
		FormatPrepare: func(event map[string]any) error {
			message, _ := event[zerolog.MessageFieldName].(string)
			if address, ok := event["address"].(string); ok {
				message = address + ": " + message
				delete(event, "address")
			}
			event[zerolog.MessageFieldName] = printable(message)
			return nil
		},
	}, level, err
}
