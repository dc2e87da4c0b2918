package flowfile

import (
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/repos/wire"
)

const logMarkName = "weir-log-%06d-%d"

// logMark is an empty file whose name says that a log exists, and how long it was when it
// was closed. Without it a log that is missing or cut short would look like a crash.
//
// A mark says only what is on disk already, so it needs no sync of its own: a power cut
// that loses it loses a check, and refuses nothing.
type logMark struct {
	number uint64
	length int64 // 0 unless the store was closed on this log
}

func (m logMark) name() string { return fmt.Sprintf(logMarkName, m.number, m.length) }

func logName(number uint64) string { return fmt.Sprintf("%06d.log", number) }

func logMarks(names []string) (marks []logMark) {
	for _, name := range names {
		var m logMark
		if _, err := fmt.Sscanf(name, logMarkName, &m.number, &m.length); err == nil && m.name() == name {
			marks = append(marks, m)
		}
	}
	return marks
}

func (x inspection) path(name string) string { return x.FS.PathJoin(x.dir, name) }

// markNewLog also removes the marks of the logs that Pebble is done with. It need not
// report errors: FS fails the store on those that matter.
func (x inspection) markNewLog(number uint64) {
	if mark, err := x.FS.Create(x.path(logMark{number: number}.name()), vfs.WriteCategoryUnspecified); err == nil {
		_ = mark.Close()
	}
	names, _ := x.FS.List(x.dir)
	for _, m := range logMarks(names) {
		if !slices.Contains(names, logName(m.number)) {
			_ = x.FS.Remove(x.path(m.name()))
		}
	}
}

// markClosedLog follows Pebble's Close, which syncs the log.
func (x inspection) markClosedLog(number uint64) error {
	info, err := x.FS.Stat(x.path(logName(number)))
	if err != nil {
		return err
	}
	return x.FS.Rename(x.path(logMark{number: number}.name()), x.path(logMark{number, info.Size()}.name()))
}

// checkMarks refuses a log that is needed, and is missing or shorter than its mark says.
func (x inspection) checkMarks(names []string, firstNeeded uint64) error {
	for _, m := range logMarks(names) {
		if m.number < firstNeeded {
			continue
		}
		path, fault := x.path(logName(m.number)), "is missing"
		if slices.Contains(names, logName(m.number)) {
			info, err := x.FS.Stat(path)
			if err != nil {
				return err
			} else if info.Size() >= m.length {
				continue
			}
			fault = fmt.Sprintf("has %d of its %d bytes", info.Size(), m.length)
		}
		return fmt.Errorf("%w: %s, which holds the latest commits of the queues, %s. %s. "+
			"To give up only the lost commits, remove %s", wire.ErrDamaged, path, fault, remedy, x.path(m.name()))
	}
	return nil
}
