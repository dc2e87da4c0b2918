package flowfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/wire"
)

// reindexMark is there from before a file is salvaged until the index fits the pages again.
const reindexMark = "weir-reindex"

const remedy = "Nothing was changed; restore the data directory, or move it aside to start with empty queues"

// explain marks what Pebble calls corruption as damage.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return DamagedTable(*info)
	}
	if pebble.IsCorruptionError(err) {
		return fmt.Errorf("%w: %w", wire.ErrDamaged, err)
	}
	return err
}

// inspection looks at the directory before Pebble does, which would delete whatever a
// damaged manifest or log no longer tells it about.
type inspection struct {
	Options
	dir string
}

// run refuses a damaged manifest, and salvages damaged write-ahead logs and tables. It
// returns whether the index must be rebuilt.
func (x inspection) run() (salvaged bool, err error) {
	found, err := pebble.Peek(x.dir, x.FS)
	if err != nil {
		return false, err
	}
	names, err := x.FS.List(x.dir)
	if err != nil {
		return false, err
	}
	if !found.Exists {
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, ".sst") || strings.HasSuffix(name, ".log") }) {
			err = fmt.Errorf("%w: the file marker.manifest.* is missing. %s", wire.ErrDamaged, remedy)
		}
		return false, err
	}
	firstNeeded, err := x.manifest(found.ManifestFilename)
	if err != nil {
		return false, err
	}
	inLogs, err := x.logs(names, firstNeeded)
	if err != nil {
		return false, err
	}
	inTables, err := x.tables(names)
	return inLogs || inTables || slices.Contains(names, reindexMark), err
}

func (x inspection) logs(names []string, firstNeeded uint64) (salvaged bool, err error) {
	var numbers []uint64
	for _, name := range names {
		digits, isLog := strings.CutSuffix(name, ".log")
		if number, err := strconv.ParseUint(digits, 10, 64); isLog && err == nil && number >= firstNeeded {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	for i, number := range numbers {
		path := x.FS.PathJoin(x.dir, fmt.Sprintf("%06d.log", number))
		data, err := disk.ReadFile(x.FS, path)
		if err != nil {
			return false, err
		}
		if records, damagedAt := (logFile{data, uint32(number), i < len(numbers)-1}).read(); damagedAt >= 0 {
			var whole bytes.Buffer
			out := record.NewWriter(&whole)
			for _, r := range records {
				_, _ = out.WriteRecord(r) // a buffer takes all
			}
			_ = out.Close()
			what := fmt.Sprintf("is damaged at offset %d, and its %d whole commits are used", damagedAt, len(records))
			if err := x.replace(path, whole.Bytes(), what); err != nil {
				return false, err
			}
			salvaged = true
		}
	}
	return salvaged, nil
}

// manifest checks the manifest, and returns the number of the first log that it needs.
func (x inspection) manifest(path string) (firstNeeded uint64, err error) {
	data, err := disk.ReadFile(x.FS, path)
	if err != nil {
		return 0, err
	}
	edits, damagedAt := logFile{data: data}.read()
	if damagedAt >= 0 || len(edits) == 0 {
		return 0, fmt.Errorf("%w: %s, which lists the files of the queues, cannot be read from offset %d. %s",
			wire.ErrDamaged, path, max(damagedAt, 0), remedy)
	}
	// These are the first two fields of an edit, if it has them.
	const tagComparer, tagFirstLog = 1, 2
	for _, edit := range edits {
		in := wire.Reader{Rest: edit}
		tag := in.Uint()
		if tag == tagComparer {
			in.Text()
			tag = in.Uint()
		}
		if tag == tagFirstLog {
			firstNeeded = in.Uint()
		}
	}
	return firstNeeded, nil
}

// replace keeps a copy of a damaged file, and puts what could be saved of it in its place.
func (x inspection) replace(path string, saved []byte, what string) error {
	// Said first, as a crash after the salvage would leave nothing to say it about.
	x.Log.Errorf("%s %s. It is kept as %[1]s.damaged. What the damaged part had taken in is lost, "+
		"and what it had passed on may come again.", path, what)
	if err := vfs.Copy(x.FS, path, path+".damaged"); err != nil {
		return err
	}
	if err := disk.Mark(x.FS, x.dir, reindexMark); err != nil {
		return err
	}
	whole := x.FS.PathJoin(x.dir, "weir-salvage")
	file, err := x.FS.Create(whole, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = file.Write(saved)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := x.FS.Rename(whole, path); err != nil {
		return err
	}
	return disk.SyncDir(x.FS, x.dir)
}

func (x inspection) reindexed() error {
	if err := x.FS.Remove(x.FS.PathJoin(x.dir, reindexMark)); err != nil {
		return err
	}
	return disk.SyncDir(x.FS, x.dir)
}
