package repos

import (
	"fmt"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// strictFS is the file system that every repository sees. Any fsync that fails, of a
// file or a directory, fails the store for good: the kernel may have dropped the pages
// that it could not write, so a second try could report a success that is not true.
type strictFS struct {
	vfs.FS
	store *Store
}

func (f strictFS) Unwrap() vfs.FS { return f.FS }

func (f strictFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := f.FS.Create(name, category)
	return f.strict(name, file, err)
}

func (f strictFS) OpenReadWrite(name string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := f.FS.OpenReadWrite(name, category, options...)
	return f.strict(name, file, err)
}

func (f strictFS) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := f.FS.ReuseForWrite(oldName, newName, category)
	return f.strict(newName, file, err)
}

func (f strictFS) OpenDir(name string) (vfs.File, error) {
	file, err := f.FS.OpenDir(name)
	return f.strict(name, file, err)
}

func (f strictFS) strict(name string, file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return strictFile{file, name, f.store}, nil
}

type strictFile struct {
	vfs.File
	name  string
	store *Store
}

func (f strictFile) Sync() error     { return f.sync(f.File.Sync) }
func (f strictFile) SyncData() error { return f.sync(f.File.SyncData) }

func (f strictFile) SyncTo(length int64) (fullSync bool, err error) {
	err = f.sync(func() error { fullSync, err = f.File.SyncTo(length); return err })
	return fullSync, err
}

func (f strictFile) sync(sync func() error) error {
	if err := f.store.Err(); err != nil {
		return err
	}
	if err := sync(); err != nil {
		return f.store.fail(fmt.Errorf("cannot sync %s: %w", f.name, err))
	}
	return nil
}
