package expression

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Directory returns the literal directory of a path template: its text up to the last
// separator before the first expression. Every Path is below it.
func (t *Template) Directory() string {
	directory, _ := filepath.Split(t.head)
	return directory
}

// Path renders a file path that cannot leave the template's literal directory.
// It looks at the text alone, and so does not know of symbolic links.
func (t *Template) Path(env *Env) (string, error) {
	path, err := t.render(env, checkPathValue)
	if err != nil {
		return "", err
	}
	directory := t.Directory()
	below := path[len(directory):]
	if _, name := filepath.Split(below); name == "" || name == "." || name == ".." {
		return "", fmt.Errorf("the path %q has no file name", shorten(path))
	}
	if len(t.parts) == 0 {
		return path, nil
	}
	if directory != "" {
		below = strings.TrimLeft(below, "/") // an empty value, as in out/{{ attr.path }}/x
	}
	// The whole is checked, since two harmless values can make a .. between them.
	if hasParentStep(filepath.ToSlash(below)) || !filepath.IsLocal(below) {
		return "", fmt.Errorf("the path %q is refused: a value cannot lead out of %q, or hold a .. step", shorten(path), filepath.Clean(directory))
	}
	if clean := filepath.Clean(below); len(directory)+len(clean) != len(path) {
		return directory + clean, nil
	}
	return path, nil
}

func hasParentStep(path string) bool {
	return strings.HasPrefix(path, "../") || strings.Contains(path, "/../")
}

func checkPathValue(before, value []byte) error {
	startsStep := len(before) == 0 || os.IsPathSeparator(before[len(before)-1])
	switch {
	case bytes.ContainsAny(value, "\x00\\"):
		return fmt.Errorf("%q cannot be part of a path: it holds a backslash or a NUL", shorten(string(value)))
	case startsStep && bytes.HasPrefix(value, []byte("/")):
		return fmt.Errorf("%q is an absolute path, which a {{ }} value cannot be; write the directory itself, or with ${ }", shorten(string(value)))
	}
	return nil
}
