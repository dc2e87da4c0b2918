package config

import (
	"context"
	"errors"
	"io/fs"
	"maps"

	"github.com/hashicorp/hcl/v2"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/source"
)

// Locking is the outcome of Get.
type Locking struct {
	Modules []LockedModule `json:"modules"`
	// Changed says that the lock file was written or deleted.
	Changed     bool     `json:"changed"`
	Diagnostics []Report `json:"diagnostics"`
}

// LockedModule is an entry of the lock file, or one that has just left it.
type LockedModule struct {
	Source string `json:"source"`
	source.Pin
	// Action is "added", "upgraded", "kept" or "removed".
	Action string `json:"action"`
	// Previous is the commit before an upgrade.
	Previous string `json:"previous_commit,omitempty"`
}

// Get fetches the Git modules of the project or module in dir, and makes its lock file hold
// just those. A pin moves only if upgrade is set. After an error the lock file is as it was.
func Get(ctx context.Context, dir string, catalog *schema.Catalog, cache source.Cache, upgrade bool) (*Locking, hcl.Diagnostics) {
	f := openProject(dir, catalog, Options{OpenModule: func(r source.Repository, pin source.Pin) (string, error) { return cache.Open(ctx, r, pin) }})
	defer f.close()
	f.reopenAsModule()
	result := &Locking{Modules: []LockedModule{}}
	if f.top != nil {
		f.readLock()
		before, damaged := f.libraries.lock, f.libraries.damaged
		if upgrade {
			f.libraries.lock, f.libraries.damaged, f.sourceProblems = source.Lock{}, false, problems{}
		}
		f.libraries.pin = func(r source.Repository) (source.Pin, error) { return cache.Pin(ctx, r) }
		f.readAllModules(f.top, nil, map[*body]bool{})
		if after := f.libraries.used; !f.hasErrors() {
			result.Modules, result.Changed = compareLocks(before, after), damaged || !maps.Equal(before, after)
		}
	}
	if result.Changed {
		if err := f.writeLock(f.libraries.used); err != nil {
			f.errorf(nowhere, "Cannot write the lock file", "%s: %v.", f.shownName(source.LockFile), cause(err))
			result = &Locking{Modules: []LockedModule{}}
		}
	}
	f.maskFaults()
	sortDiagnostics(f.list)
	result.Diagnostics = f.maskedTexts().Reports(f.list)
	return result, f.list
}

// readAllModules needs no values, so it also finds the modules that only some environments use.
func (f *projectFiles) readAllModules(b *body, callers []string, seen map[*body]bool) {
	if b == nil || seen[b] {
		return
	}
	seen[b] = true
	for _, flow := range b.all(flowBlock) {
		f.readAllModules(flow.body, callers, seen)
	}
	for _, call := range b.all(moduleBlock) {
		if module := f.readModule(call, b.dir, callers); module != nil {
			f.readAllModules(module, append(callers, module.dir), seen)
		}
	}
}

func compareLocks(before, after source.Lock) []LockedModule {
	all, listed := source.Lock{}, []LockedModule{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	for _, name := range sortedKeys(all) {
		m := LockedModule{Source: name, Pin: all[name], Action: "kept"}
		switch was, is := before[name], after[name]; {
		case was == source.Pin{}:
			m.Action = "added"
		case is == source.Pin{}:
			m.Action = "removed"
		case was != is:
			m.Action, m.Previous = "upgraded", was.Commit
		}
		listed = append(listed, m)
	}
	return listed
}

// writeLock replaces the file in one step, as a running weir may be watching it.
func (f *projectFiles) writeLock(lock source.Lock) error {
	if len(lock) == 0 {
		if err := f.root.Remove(source.LockFile); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	const unfinished = "." + source.LockFile + ".tmp"
	if err := f.root.WriteFile(unfinished, lock.Encode(), 0o644); err != nil {
		return err
	}
	return f.root.Rename(unfinished, source.LockFile)
}
