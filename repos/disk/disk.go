// Package disk holds what the repositories share about directories: the lock, the
// format version, and numbered segment files.
package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// The version is in a file's name, so that it cannot be half written.
const formatPrefix = "weir-format-"

// ErrInUse is the error of a directory that is locked.
var ErrInUse = errors.New("in use by another weir process")

// Claim makes a directory if need be, locks it, and marks it with a format version, so
// that an older weir refuses it. Each version so far reads the earlier ones as they are.
func Claim(files vfs.FS, dir string, version int) (io.Closer, error) {
	lock, err := Lock(files, dir)
	if err != nil {
		return nil, err
	}
	if err := checkFormat(files, dir, version); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// Lock makes a directory if need be, and locks it.
func Lock(files vfs.FS, dir string) (io.Closer, error) {
	if err := MakeDir(files, dir); err != nil {
		return nil, err
	}
	lock, err := files.Lock(files.PathJoin(dir, "weir.lock"))
	if _, cannotOpen := errors.AsType[*fs.PathError](err); cannotOpen {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s is %w; stop that one, or choose another data directory", dir, ErrInUse)
	}
	return lock, nil
}

func checkFormat(files vfs.FS, dir string, version int) error {
	names, err := files.List(dir)
	if err != nil {
		return err
	}
	marked := false
	for _, name := range names {
		found, isMark := strings.CutPrefix(name, formatPrefix)
		number, err := strconv.Atoi(found)
		if isMark && (err != nil || number > version) {
			return fmt.Errorf("%s has format version %s, and this weir reads up to %d; use a newer weir", dir, found, version)
		}
		marked = marked || isMark && number == version
	}
	if marked {
		return nil
	}
	return Mark(files, dir, formatPrefix+strconv.Itoa(version))
}

// HoldsData reports whether a directory has a numbered file.
func HoldsData(files vfs.FS, dir string) (bool, error) {
	names, err := files.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return slices.ContainsFunc(names, func(name string) bool { return '0' <= name[0] && name[0] <= '9' }), err
}

// Mark makes an empty file whose name survives a power cut.
func Mark(files vfs.FS, dir, name string) error {
	mark, err := files.Create(files.PathJoin(dir, name), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return errors.Join(mark.Close(), SyncDir(files, dir))
}

// MakeDir makes a directory and its parents so that they survive a power cut.
func MakeDir(files vfs.FS, dir string) error {
	parent := files.PathDir(dir)
	if _, err := files.Stat(parent); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err := MakeDir(files, parent); err != nil {
			return err
		}
	}
	if err := files.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// Even if it was there: the process that made it may have died before this.
	return SyncDir(files, parent)
}

// SyncDir makes a directory's entries durable.
func SyncDir(files vfs.FS, dir string) error {
	handle, err := files.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(handle.Sync(), handle.Close())
}

// ReadFile returns all of a file.
func ReadFile(files vfs.FS, path string) ([]byte, error) {
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// WriteFile replaces a file, so that a power cut leaves all of the old or all of the new.
func WriteFile(files vfs.FS, path string, data []byte) error {
	file, err := files.Create(path+".new", vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = files.Rename(path+".new", path)
	}
	if err != nil {
		return err
	}
	return SyncDir(files, files.PathDir(path))
}

// Segments is a directory of numbered files.
type Segments struct {
	Files  vfs.FS
	Dir    string
	Suffix string
}

// Path names a segment's file.
func (s Segments) Path(number uint64) string {
	return s.Files.PathJoin(s.Dir, fmt.Sprintf("%010d%s", number, s.Suffix))
}

// Segment is one file of Segments.
type Segment struct {
	Number   uint64
	Size     int64
	Modified time.Time
}

// List returns the segments in order.
func (s Segments) List() (segments []Segment, err error) {
	names, err := s.Files.List(s.Dir)
	for _, name := range names {
		digits, ours := strings.CutSuffix(name, s.Suffix)
		if number, err := strconv.ParseUint(digits, 10, 64); ours && err == nil {
			info, err := s.Files.Stat(s.Path(number))
			if err != nil {
				return nil, err
			}
			segments = append(segments, Segment{number, info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(segments, func(a, b Segment) int { return cmp.Compare(a.Number, b.Number) })
	return segments, err
}

// Remove deletes a segment, if it is there.
func (s Segments) Remove(number uint64) error {
	if err := s.Files.Remove(s.Path(number)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Create makes an empty segment whose name is durable.
func (s Segments) Create(number uint64) (vfs.File, error) {
	file, err := s.Files.Create(s.Path(number), vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	if err := SyncDir(s.Files, s.Dir); err != nil {
		return nil, errors.Join(err, file.Close(), s.Remove(number))
	}
	return file, nil
}
