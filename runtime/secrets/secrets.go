// Package secrets resolves secret references on the node, and keeps their values out
// of everything that the node shows.
package secrets

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const redacted = "(sensitive)"

// Resolver is safe for concurrent use.
type Resolver struct {
	// WorkDir is where a relative file: reference starts.
	WorkDir string
	// Parameters holds the sensitive values that were given on the command line.
	Parameters map[string]string

	mu       sync.Mutex
	values   []string
	replacer atomic.Pointer[strings.Replacer]
}

// Resolve returns the value of a reference such as "env:NAME".
func (r *Resolver) Resolve(reference string) (string, error) {
	value, err := r.look(reference)
	if err == nil && value == "" {
		err = fmt.Errorf("the secret %s is not set, or is empty", reference)
	}
	if err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	quoted := strconv.Quote(value)
	r.values = append(r.values, value, quoted[1:len(quoted)-1])
	// The longest first, or one that begins with another would keep its tail.
	slices.SortFunc(r.values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	r.values = slices.Compact(r.values)
	var pairs []string
	for _, v := range r.values {
		pairs = append(pairs, v, redacted)
	}
	r.replacer.Store(strings.NewReplacer(pairs...))
	return value, nil
}

func (r *Resolver) look(reference string) (string, error) {
	switch provider, name, _ := strings.Cut(reference, ":"); provider {
	case "env":
		return os.Getenv(name), nil
	case "param":
		return r.Parameters[name], nil
	case "file":
		if !filepath.IsAbs(name) {
			name = filepath.Join(r.WorkDir, name)
		}
		text, err := os.ReadFile(name)
		if err != nil {
			return "", fmt.Errorf("cannot read the secret %s: %w", reference, err)
		}
		// Editors and echo add these; they are never part of a password.
		return strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n"), nil
	}
	return "", fmt.Errorf("the secret %s has no known provider", reference)
}

// Redact takes every value that has been resolved out of a text.
func (r *Resolver) Redact(text string) string {
	if replacer := r.replacer.Load(); replacer != nil {
		return replacer.Replace(text)
	}
	return text
}
