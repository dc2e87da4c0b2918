package flowfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/wire"
)

// Tables are too large to verify at each start. One that fails a read is marked as
// suspect, and the next start rewrites it with the keys that can still be read.
const (
	suspectPrefix = "weir-suspect-"
	// A table is read from its footer, which is its last bytes.
	footerBytes = 53
	// The footer ends in the table's version and a magic number, and has no checksum.
	tableMagic  = "\xf0\x9f\xaa\xb3\xf0\x9f\xaa\xb3"
	tableEnding = "\x05\x00\x00\x00" + tableMagic
)

// DamagedTable describes a table that failed its checksum.
func DamagedTable(info pebble.DataCorruptionInfo) error {
	return fmt.Errorf("%w: a part of %s cannot be read, which holds up what is queued there until a restart sets it aside: %v",
		wire.ErrDamaged, info.Path, info.Details) //nolint:errorlint // Pebble's own marks would be explained again
}

func (x inspection) suspect(path string) {
	name := suspectPrefix + x.FS.PathBase(path)
	if _, err := x.FS.Stat(x.path(name)); err != nil {
		_ = disk.Mark(x.FS, x.dir, name) // or the next read of it will
	}
}

// tables salvages the suspect tables among the names, and returns whether any was damaged.
func (x inspection) tables(names []string) (salvaged bool, err error) {
	for _, name := range names {
		var damaged bool
		if table, isSuspect := strings.CutPrefix(name, suspectPrefix); isSuspect {
			if damaged, err = x.table(x.path(table)); err == nil {
				err = x.FS.Remove(x.path(name))
			}
		} else if strings.HasSuffix(name, ".sst") {
			damaged, err = x.tableVersion(x.path(name))
		}
		if err != nil {
			return false, err
		}
		salvaged = salvaged || damaged
	}
	return salvaged, nil
}

// tableVersion salvages a table that claims another version, which Pebble would believe and crash on.
func (x inspection) tableVersion(path string) (damaged bool, err error) {
	file, err := x.FS.Open(path)
	if err != nil {
		return false, err
	}
	ending := make([]byte, len(tableEnding))
	info, err := file.Stat()
	if err == nil && info.Size() >= footerBytes {
		_, err = file.ReadAt(ending, info.Size()-int64(len(ending)))
	}
	// A table that a crash left unfinished may end in anything, and Pebble deletes it.
	if err = errors.Join(err, file.Close()); err != nil ||
		string(ending) == tableEnding || !bytes.HasSuffix(ending, []byte(tableMagic)) || ending[0] == 0 {
		return false, err
	}
	return x.table(path)
}

func (x inspection) table(path string) (damaged bool, err error) {
	data, err := disk.ReadFile(x.FS, path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	wrongEnding := !bytes.HasSuffix(data, []byte(tableEnding))
	copy(data[max(0, len(data)-len(tableEnding)):], tableEnding)
	entries, damage := readTable(data)
	if damage == nil && wrongEnding {
		return true, x.replace(path, data, "is damaged in its last bytes, and all its keys are used")
	} else if damage == nil {
		return false, nil
	}
	var whole objstorage.MemObj
	options := tableOptions().MakeWriterOptions(0, pebbleFormat.MaxTableFormat())
	options.Compression = sstable.ZstdCompression
	out := sstable.NewRawWriter(&whole, options)
	for _, e := range entries {
		_ = out.Add(e.key, e.value, false) // Close returns the first error
	}
	if err := out.Close(); err != nil {
		return false, err
	}
	// The manifest knows the table's length, so the new one is padded before its footer.
	table := whole.Data()
	if len(table) > len(data) {
		return false, fmt.Errorf("%w: %s cannot be read: %v. %s", wire.ErrDamaged, path, damage, remedy) //nolint:errorlint // as above
	}
	padded := make([]byte, len(data))
	copy(padded, table)
	copy(padded[len(padded)-footerBytes:], table[len(table)-footerBytes:])
	return true, x.replace(path, padded, fmt.Sprintf("is damaged (%v), and its %d readable keys are used", damage, len(entries)))
}

func tableOptions() *pebble.Options {
	options := pebbleOptions()
	options.EnsureDefaults()
	return options
}

type entry struct {
	key   sstable.InternalKey
	value []byte
}

// readTable returns the entries before the first damaged block and after the last.
func readTable(data []byte) (entries []entry, damage error) {
	reader, err := sstable.NewMemReader(data, tableOptions().MakeReaderOptions())
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	walk := func(backwards bool) (entries []entry, err error) {
		iter, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
		if err != nil {
			return nil, err
		}
		start, step := iter.First, iter.Next
		if backwards {
			start, step = iter.Last, iter.Prev
		}
		for found := start(); found != nil && err == nil; found = step() {
			var value []byte
			if value, _, err = found.Value(nil); err == nil {
				entries = append(entries, entry{found.K.Clone(), bytes.Clone(value)})
			}
		}
		return entries, cmp.Or(err, iter.Error(), iter.Close())
	}
	if entries, damage = walk(false); damage != nil {
		after, _ := walk(true)
		slices.Reverse(after)
		entries = append(entries, after...)
	}
	return entries, damage
}
