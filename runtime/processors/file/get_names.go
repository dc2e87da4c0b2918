package file

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const (
	// namesAtOnce bounds the names that a listing holds of one directory, and the files
	// that it watches while they settle.
	namesAtOnce   = 250_000
	entriesAtOnce = 1024
)

type entry struct {
	name string
	kind fs.FileMode
}

// readNames returns the first of a directory's entries that sort after a name, at most
// limit of them, and whether there are more. A huge directory thus costs passes, not memory.
func readNames(path, after string, limit int) (first []entry, more bool, err error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|openDirectory, 0)
	if err != nil {
		return nil, false, err
	}
	defer dir.Close()
	var beyond string // once set, no name from it on is among the first
	trim := func() {
		slices.SortFunc(first, func(a, b entry) int { return strings.Compare(a.name, b.name) })
		// A name that was replaced while the directory was read may have come twice.
		if first = slices.CompactFunc(first, func(a, b entry) bool { return a.name == b.name }); len(first) > limit {
			first, beyond = first[:limit], first[limit].name
		}
	}
	for err == nil {
		var entries []fs.DirEntry
		entries, err = dir.ReadDir(entriesAtOnce)
		for _, e := range entries {
			if name := e.Name(); name > after && (beyond == "" || name < beyond) {
				if first = append(first, entry{name, e.Type()}); len(first) == 2*limit {
					trim()
				}
			}
		}
	}
	if err != io.EOF { //nolint:errorlint // ReadDir returns it bare
		return nil, false, err
	}
	trim()
	return first, beyond != "", nil
}
