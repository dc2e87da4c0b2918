package inspect

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// overlay shows the real files and keeps every change in a scratch directory. The store
// thus recovers just as it would at a start, and the data directory stays as it was.
type overlay struct {
	vfs.FS
	scratch string

	mu sync.Mutex
	// moved holds the real place of each name that has changed, or "" if it is gone.
	moved map[string]string
	made  int
}

func newOverlay(scratch string) *overlay {
	return &overlay{FS: vfs.Default, scratch: scratch, moved: map[string]string{}}
}

func (o *overlay) Unwrap() vfs.FS { return nil }

func (o *overlay) place(name string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if place, changed := o.moved[name]; changed {
		return place // opening "" finds no such file
	}
	return name
}

func (o *overlay) setPlace(name, place string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.moved[name] = place
}

func (o *overlay) newPlace(name string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.made++
	o.moved[name] = filepath.Join(o.scratch, strconv.Itoa(o.made))
	return o.moved[name]
}

func (o *overlay) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	return o.FS.Open(o.place(name), options...)
}

func (o *overlay) Stat(name string) (vfs.FileInfo, error) { return o.FS.Stat(o.place(name)) }

func (o *overlay) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return o.FS.Create(o.newPlace(name), category)
}

func (o *overlay) OpenReadWrite(name string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	old, place := o.place(name), o.newPlace(name)
	if err := vfs.Copy(o.FS, old, place); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return o.FS.OpenReadWrite(place, category, options...)
}

func (o *overlay) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := o.Remove(oldName); err != nil {
		return nil, err
	}
	return o.Create(newName, category)
}

func (o *overlay) Rename(oldName, newName string) error {
	place := o.place(oldName)
	if _, err := o.FS.Stat(place); err != nil {
		return err
	}
	o.setPlace(newName, place)
	o.setPlace(oldName, "")
	return nil
}

func (o *overlay) Remove(name string) error {
	place := o.place(name)
	if o.setPlace(name, ""); filepath.Dir(place) == o.scratch {
		return o.FS.Remove(place)
	}
	return nil
}

func (o *overlay) List(dir string) ([]string, error) {
	names, err := o.FS.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	names = slices.DeleteFunc(names, func(name string) bool {
		_, changed := o.moved[filepath.Join(dir, name)]
		return changed
	})
	for name, place := range o.moved {
		if place != "" && filepath.Dir(name) == dir {
			names = append(names, filepath.Base(name))
		}
	}
	return names, nil
}

// Lock takes the real lock, where there is one that a node could hold.
func (o *overlay) Lock(name string) (io.Closer, error) {
	if _, err := o.FS.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		if lock, err := o.FS.Lock(name); !errors.Is(err, syscall.EROFS) {
			return lock, err
		}
	}
	return io.NopCloser(nil), nil
}

func (o *overlay) RemoveAll(name string) error        { return o.Remove(name) }
func (o *overlay) Link(_, _ string) error             { return errors.ErrUnsupported }
func (o *overlay) MkdirAll(string, os.FileMode) error { return nil }
func (o *overlay) OpenDir(string) (vfs.File, error)   { return o.FS.OpenDir(o.scratch) }

// GetDiskUsage does not tell, or a store on a full disk would wait for room that it does not need.
func (o *overlay) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{}, vfs.ErrUnsupported
}
