package file

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/processors/internal/durable"
	"github.com/weir/weir/runtime/processors/processortest"
)

// platter follows a processor's fsyncs, and so knows what a power cut is sure to leave
// of a project: a directory's entries and a file's content, each as of its last fsync.
type platter struct {
	*project
	mu       sync.Mutex
	entries  map[string]map[string]uint64 // of each directory: inodes by name, with 0 for a directory
	contents map[uint64]string
	// onSync runs before and after each fsync.
	onSync func()
}

func watchSyncs(p *project) *platter {
	disk := &platter{project: p, onSync: func() {}}
	disk.syncAll()
	original := durable.Sync
	p.t.Cleanup(func() { durable.Sync = original })
	durable.Sync = func(file *os.File) error {
		disk.mu.Lock()
		defer disk.mu.Unlock()
		disk.onSync()
		disk.keep(file.Name())
		disk.onSync()
		return nil
	}
	return disk
}

func (d *platter) keep(path string) {
	if entries, err := os.ReadDir(path); err == nil {
		d.entries[path] = inodesOf(entries)
		return
	}
	info, err := os.Stat(path)
	if assert.NoError(d.t, err) {
		content, _ := os.ReadFile(path)
		d.contents[versionOf(info).Inode] = string(content)
	}
}

func inodesOf(entries []os.DirEntry) map[string]uint64 {
	inodes := map[string]uint64{}
	for _, e := range entries {
		if info, err := e.Info(); err == nil && e.IsDir() {
			inodes[e.Name()] = 0
		} else if err == nil {
			inodes[e.Name()] = versionOf(info).Inode
		}
	}
	return inodes
}

func (d *platter) syncAll() {
	d.entries, d.contents = map[string]map[string]uint64{}, map[uint64]string{}
	require.NoError(d.t, filepath.WalkDir(d.dir, func(path string, _ os.DirEntry, err error) error {
		d.keep(path)
		return err
	}))
}

// afterCut returns the files that a cut would leave now. With eagerNames, the file system
// has written every directory of its own accord, as a journal does, and still no content.
func (d *platter) afterCut(eagerNames bool) map[string]string {
	files := map[string]string{}
	var visit func(dir string)
	visit = func(dir string) {
		inodes := d.entries[d.path(dir)]
		if eagerNames {
			entries, _ := os.ReadDir(d.path(dir))
			inodes = inodesOf(entries)
		}
		for name, inode := range inodes {
			if name = filepath.Join(dir, name); inode == 0 {
				visit(name)
			} else {
				files[name] = d.contents[inode]
			}
		}
	}
	visit(".")
	return files
}

// boot makes the project hold just those files. Its directories stay, with their inodes,
// so that put_file cannot tell from them that something is missing.
func (d *platter) boot(files map[string]string) {
	for name := range d.tree(".") {
		d.remove(name)
	}
	for name, content := range files {
		d.write(name, content)
	}
	d.syncAll()
}

// cut is what a power cut can leave: the files, and the note that the engine had synced.
type cut struct {
	files map[string]string
	note  []byte
}

func TestPutSurvivesAPowerCutAtEverySync(t *testing.T) {
	for mode, want := range map[string]map[string]string{
		conflictFail:    {"out/old": "0\n", "out/a": "2\n", "out/new/deep/b": "3\n"},
		conflictReplace: {"out/old": "1\n", "out/a": "2\n", "out/new/deep/b": "3\n"},
		conflictAppend:  {"out/old": "0\n1\n", "out/a": "2\n", "out/new/deep/b": "3\n"},
	} {
		t.Run(mode, func(t *testing.T) {
			p := newProject(t)
			p.write("out/old", "0\n")
			disk := watchSyncs(p)
			d := processortest.NewDelivery(named("old", "1\n"), named("a", "2\n"), named("new/deep/b", "3\n"))
			var cuts []cut
			disk.onSync = func() { cuts = append(cuts, cut{disk.afterCut(false), d.Note}, cut{disk.afterCut(true), d.Note}) }
			d.AfterIntend = func(int) { disk.onSync() }
			require.NoError(t, d.Attempt(t, p.putter(byName, mode)))
			require.Equal(t, want, disk.afterCut(false), "settled before it was durable")

			disk.onSync = func() {}
			for _, c := range cuts {
				for name, content := range c.files {
					if mode != conflictAppend && !strings.Contains(name, ".weir-") && content != "0\n" {
						require.Equal(t, want[name], content, "%s was published before it was whole", name)
					}
				}
				disk.boot(c.files)
				d.Note = c.note
				require.NoError(t, d.Attempt(t, p.putter(byName, mode)))
				require.Equal(t, want, disk.afterCut(false), "after a cut that left %v", c.files)
				require.Len(t, d.Failed, map[string]int{conflictFail: 1}[mode], "after a cut that left %v", c.files)
			}
		})
	}
}

func TestPutSyncsTheDirectoriesThatAKilledProcessMade(t *testing.T) {
	for _, mode := range []string{conflictFail, conflictAppend} {
		p := newProject(t)
		disk := watchSyncs(p)
		require.NoError(t, os.MkdirAll(p.path("out/new"), 0o777))
		require.NoError(t, processortest.NewDelivery(named("new/a", "x")).Attempt(t, p.putter(byName, mode)))
		require.Equal(t, map[string]string{"out/new/a": "x"}, disk.afterCut(false))
	}
}

func TestRemovalIsDurableBeforeItsReceiptGoes(t *testing.T) {
	bothRemovals(t, func(t *testing.T, in *inbox) {
		disk := watchSyncs(in.project)
		var left []map[string]string
		in.BeforeCommit = func() error { left = append(left, disk.afterCut(false)); return nil }
		require.Len(t, in.names(), 1)
		want := map[string]string{}
		if in.config.After == afterMove {
			want["done/a"] = "first"
		}
		require.Equal(t, []map[string]string{{"in/a": "first"}, want}, left)
	})
}
