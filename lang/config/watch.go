package config

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Fingerprint returns a text that differs once a file that a compile read has changed, or
// a *.hcl file has come or gone beside one. Read is Project.Read.
//
// It is made for polling, which unlike file events also works on network shares and in
// containers.
func Fingerprint(dir string, read []string) string {
	names, directories := slices.Clone(read), map[string]bool{".": true}
	for _, name := range read {
		if isSourceFile(path.Base(name)) {
			directories[path.Dir(name)] = true
		}
	}
	for directory := range directories {
		entries, _ := os.ReadDir(filepath.Join(dir, directory))
		for _, entry := range entries {
			if isSourceFile(entry.Name()) {
				names = append(names, path.Join(directory, entry.Name()))
			}
		}
	}
	slices.Sort(names)
	var text strings.Builder
	for _, name := range slices.Compact(names) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			fmt.Fprintln(&text, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}
