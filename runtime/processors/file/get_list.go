package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// maxPruned bounds the receipts that one poll drops.
const maxPruned = 100_000

// list considers every matching file, in the order of the names. It holds some names
// of one directory at each depth, and nothing for a file that it has passed.
func (p *poll) list() error {
	entries, more, err := readNames(p.root, "", p.namesAtOnce)
	if err != nil {
		return p.explainListing(err)
	}
	p.rootID, p.rootEmpty = directoryID(p.root), len(entries) == 0
	// These checks would be most of an idle poll.
	switch {
	case p.rootID > 1 && p.rootID == p.checkedRoot:
	case p.isInDataDir(p.root):
		return fmt.Errorf("the directory %s is inside weir's own data directory", p.root)
	case isSameFile(p.root, p.moveTo):
		return fmt.Errorf("move_to is the directory that is read, %s", p.root)
	}
	p.checkedRoot = p.rootID
	return p.listDirectory("", entries, more)
}

// listDirectory starts with the first of a directory's entries.
func (p *poll) listDirectory(dir string, entries []entry, more bool) error {
	for {
		if err := p.listEntries(dir, entries); err != nil || !more {
			return err
		}
		entries, more = p.namesAfter(dir, entries[len(entries)-1].name)
	}
}

func (p *poll) namesAfter(dir, last string) (entries []entry, more bool) {
	entries, more, err := readNames(p.path(dir), last, p.namesAtOnce)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.report(err)
	}
	return entries, more
}

func (p *poll) listEntries(dir string, entries []entry) error {
	for _, entry := range entries {
		var err error
		switch name := path.Join(dir, entry.name); {
		case entry.kind.IsDir():
			err = p.listSubdirectory(name)
		case !p.pattern.takes(name), isClaim(entry.name):
		case entry.kind.IsRegular(), entry.kind == fs.ModeSymlink && p.isLinkToRead(name):
			err = p.consider(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *poll) listSubdirectory(name string) error {
	dir := p.path(name)
	if !p.pattern.enters(name) || p.isNodeDir(dir) || isSameFile(dir, p.moveTo) {
		return nil
	}
	entries, more := p.namesAfter(name, "")
	return p.listDirectory(name, entries, more)
}

// isLinkToRead is false for a link that dangles, loops or leads into the data directory.
func (p *poll) isLinkToRead(name string) bool {
	_, err := os.Stat(p.path(name))
	return errors.Is(err, fs.ErrPermission) || err == nil && !p.isInDataDir(p.path(name))
}

func (p *poll) isNodeDir(dir string) bool {
	return isSameFile(dir, p.setup.DataDir) || slices.ContainsFunc(p.setup.RepositoryDirs, func(repository string) bool {
		return filepath.Dir(repository) != p.setup.DataDir && isSameFile(dir, repository)
	})
}

func (p *poll) isInDataDir(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	for ; resolved != filepath.Dir(resolved); resolved = filepath.Dir(resolved) {
		if p.isNodeDir(resolved) {
			return true
		}
	}
	return false
}

// prune forgets the files that have left. It keeps those that are only out of sight:
// behind an error, or on a share whose empty mount point stands in its place.
func (p *poll) prune() error {
	var gone []amendment
	err := p.in.State().Scan(p.statePrefix, func(key string, value []byte) error {
		name := key[len(p.statePrefix):]
		known, err := decodeReceipt(value)
		if err == nil && len(gone) < maxPruned && (!p.rootEmpty || known.Root == p.rootID) && p.hasLeft(name) {
			gone = append(gone, amendment{name: name})
		}
		return err
	})
	if err != nil || directoryID(p.root) != p.rootID {
		return err
	}
	p.amendments = append(p.amendments, gone...)
	return p.amend()
}
