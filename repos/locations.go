package repos

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weir/weir/repos/disk"
	"github.com/weir/weir/repos/wire"
)

// The repositories, by the names of their usual directories in the data directory.
const (
	FlowFile   = "flowfile"
	Content    = "content"
	Provenance = "provenance"
)

var repositories = []string{FlowFile, Content, Provenance}

// LocationsFile, in the data directory, says where the repositories lie.
const LocationsFile = "locations.json"

const markPrefix = "weir-owner-"

// Dirs maps the name of a repository to its directory.
type Dirs map[string]string

// record is the content of LocationsFile.
type record struct {
	// ID is in the name of a mark in each repository. A store deletes what its queues do
	// not name, so it must never take a directory on trust: that may be an empty mount
	// point, or another node's.
	ID string `json:"id"`
	// Elsewhere lists the repositories that are not in their usual place, and Home is the
	// data directory that last used them.
	Elsewhere Dirs   `json:"elsewhere,omitempty"`
	Home      string `json:"home,omitempty"`
	// New is set until the first start has marked every repository.
	New bool `json:"new,omitempty"`
}

// locations is where the repositories of a data directory are to be found.
type locations struct {
	files  vfs.FS
	home   string
	dirs   Dirs
	stored record // ID is "" if there is none
	next   record
}

func (l *locations) usual(name string) string { return l.files.PathJoin(l.home, name) }
func (l *locations) path() string             { return l.files.PathJoin(l.home, LocationsFile) }
func (l *locations) mark(name string) string  { return markPrefix + name + "-" + l.next.ID }

// locate checks the directories that are wanted, and for the others the recorded ones. It changes nothing.
func locate(files vfs.FS, home string, wanted Dirs) (_ *locations, err error) {
	l := &locations{files: files, home: home, dirs: Dirs{}}
	if l.stored, err = readRecord(files, l.path()); err != nil {
		return nil, err
	}
	l.next = record{ID: l.stored.ID, New: l.stored.New, Elsewhere: Dirs{}}
	for _, name := range repositories {
		dir := wanted[name]
		if dir == "" {
			dir = l.stored.Elsewhere[name]
		}
		if l.dirs[name] = l.usual(name); dir != "" && absolute(dir) != absolute(l.usual(name)) {
			l.dirs[name], l.next.Elsewhere[name], l.next.Home = absolute(dir), absolute(dir), absolute(home)
		}
	}
	if l.next.ID == "" {
		err = l.identify()
	}
	for _, name := range repositories {
		if err == nil {
			err = l.check(name)
		}
	}
	if err == nil {
		err = l.refuseCopy()
	}
	return l, err
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func readRecord(files vfs.FS, path string) (r record, err error) {
	data, err := disk.ReadFile(files, path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err == nil && (json.Unmarshal(data, &r) != nil || r.ID == "") {
		err = fmt.Errorf("%w: %s cannot be read. Restore it, or remove it if all three repositories are in the data directory", wire.ErrDamaged, path)
	}
	return r, err
}

// list returns the names in a directory, which may be missing, and the mark among them.
func (l *locations) list(dir string) (names []string, mark string, err error) {
	if names, err = l.files.List(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "lost+found" })
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, markPrefix) }); i >= 0 {
		mark = names[i]
	}
	return names, mark, err
}

// identify finds the ID of a data directory without a record: a new one, one from before
// there were records, or one that has lost it.
func (l *locations) identify() error {
	l.next.New = true
	lacking := ""
	for _, name := range repositories {
		names, mark, err := l.list(l.usual(name))
		if err != nil {
			return err
		}
		if id, marked := strings.CutPrefix(mark, markPrefix+name+"-"); marked {
			l.next.ID = id
		}
		if len(names) > 0 {
			l.next.New = false
		} else if l.next.Elsewhere[name] == "" {
			lacking = name
		}
	}
	if l.next.ID == "" {
		l.next.ID = rand.Text()
	} else if lacking != "" {
		return fmt.Errorf("%s is missing, and the %s repository is not in %s; restore the file, or name the repository's directory in the server's configuration",
			l.path(), lacking, l.usual(lacking))
	}
	return nil
}

func (l *locations) check(name string) error {
	dir, before := l.dirs[name], l.usual(name)
	if recorded := l.stored.Elsewhere[name]; recorded != "" {
		before = recorded
	}
	if err := l.refuseOverlap(name); err != nil {
		return err
	}
	names, mark, err := l.list(dir)
	moved := absolute(dir) != absolute(before)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read the %s repository: %w", name, err)
	case mark != "" && mark != l.mark(name):
		return fmt.Errorf("%s is not the %s repository of %s: it belongs to another node, or holds another repository (it is marked %s, not %s)",
			dir, name, l.home, mark, l.mark(name))
	case mark != "" && moved && !l.next.New:
		if _, other, _ := l.list(before); other == mark && !sameDir(dir, before) {
			return fmt.Errorf("the %s repository is both in %s and, where it was last used, in %s; remove or rename the one that is not current", name, dir, before)
		}
		return nil
	case mark != "" || !moved && l.next.Elsewhere[name] == "":
		return nil // what is lost from the usual place, the repository itself reports
	case l.next.New && len(names) > 0:
		return fmt.Errorf("%s is not empty; the %s repository needs a directory of its own", dir, name)
	case l.next.New:
		return nil
	case l.stored.ID == "":
		return fmt.Errorf("the %s repository of %s cannot move to %s yet; start this version once with the repository in %s", name, l.home, dir, before)
	case moved:
		return fmt.Errorf("the %s repository of %s was last used in %s, and is not in %s; stop the node and move the whole directory there, or name the old one again",
			name, l.home, before, dir)
	}
	return fmt.Errorf("the %s repository of %s is missing from %s; is its disk mounted? If it has moved, name its new directory in the server's configuration. If it is lost for good, make an empty file %s",
		name, l.home, dir, l.files.PathJoin(dir, l.mark(name)))
}

func sameDir(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (l *locations) refuseOverlap(name string) error {
	dir, elsewhere := l.next.Elsewhere[name]
	if !elsewhere {
		return nil
	}
	inside := func(inner, outer string) bool {
		relative, err := filepath.Rel(absolute(outer), absolute(inner))
		return err == nil && filepath.IsLocal(relative) || sameDir(inner, outer)
	}
	if inside(l.home, dir) || inside(dir, l.home) {
		return fmt.Errorf("the %s repository cannot be in %s, which overlaps with the data directory; name a directory outside it, or %s", name, dir, l.usual(name))
	}
	for _, other := range repositories {
		if other != name && inside(l.dirs[other], dir) {
			return fmt.Errorf("the %s repository in %s overlaps with the %s repository in %s; each needs a directory of its own", name, dir, other, l.dirs[other])
		}
	}
	return nil
}

// refuseCopy keeps a copy of a data directory from the repositories that the original still uses.
func (l *locations) refuseCopy() error {
	home := l.stored.Home
	if home == "" || home == absolute(l.home) || sameDir(home, l.home) {
		return nil
	}
	original, _ := readRecord(l.files, l.files.PathJoin(home, LocationsFile)) // unreadable is as good as gone
	for _, name := range repositories {
		if original.ID == l.next.ID && original.Elsewhere[name] == l.dirs[name] {
			return fmt.Errorf("%s is a copy of %s, and the two cannot share the %s repository in %s; remove or rename the one that is not current", l.home, home, name, l.dirs[name])
		}
	}
	return nil
}

// prepare marks the outside directories of a new node, after noting that they may be unmarked.
func (l *locations) prepare() error {
	if !l.next.New || len(l.next.Elsewhere) == 0 {
		return nil
	}
	if err := l.save(); err != nil {
		return err
	}
	return l.markAll(l.next.Elsewhere)
}

// settle records the locations, once the repositories have opened there.
func (l *locations) settle() error {
	l.next.New = false
	if err := l.save(); err != nil {
		return err
	}
	return l.markAll(l.dirs)
}

func (l *locations) markAll(dirs Dirs) error {
	for _, name := range slices.Sorted(maps.Keys(dirs)) {
		_, mark, err := l.list(dirs[name])
		if err == nil && mark == "" {
			err = disk.MakeDir(l.files, dirs[name])
		}
		if err == nil && mark == "" {
			err = disk.Mark(l.files, dirs[name], l.mark(name))
		} else if err == nil && l.next.New { // the start that made it may have died before syncing it
			err = disk.SyncDir(l.files, dirs[name])
		}
		if err != nil {
			return fmt.Errorf("cannot make the %s repository: %w", name, err)
		}
	}
	return nil
}

func (l *locations) save() error {
	stored, _ := json.Marshal(l.stored) // it holds only text
	next, _ := json.Marshal(l.next)
	if string(stored) == string(next) {
		return disk.SyncDir(l.files, l.home) // as above
	}
	l.stored = l.next
	return disk.WriteFile(l.files, l.path(), append(next, '\n'))
}

// Dirs returns where the repositories lie. Callers must not change it.
func (s *Store) Dirs() Dirs { return s.options.Dirs }
