// Package inspect reads the data directory of a stopped node without changing it: it
// verifies what is stored, says what holds the space, and exports the FlowFiles.
package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/raftstate"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/repos/provenance"
	"github.com/weir/weir/repos/wire"
	"github.com/weir/weir/runtime/engine"
	"github.com/weir/weir/runtime/engine/stored"
)

// inspection is one call of Check.
type inspection struct {
	store        *repos.Store
	segmentSizes map[uint64]int64
	names        map[string]func(graph.ID) graph.Address
	export       *exporter // nil if nothing is exported

	mu     sync.Mutex // guards the report's damage, which the store's log adds to
	report Report
}

// Check reads all of a data directory, and exports its FlowFiles to the directory exportTo
// unless that is empty. Damage is in the report, and is no error.
func Check(dir, exportTo string) (*Report, error) {
	dir = filepath.Clean(dir)
	lacks := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return errors.Is(err, fs.ErrNotExist)
	}
	if lacks(repos.LocationsFile) && lacks(repos.FlowFile) && lacks(repos.Provenance) {
		return nil, fmt.Errorf("%s is not a data directory of weir", dir)
	}
	scratch, err := os.MkdirTemp("", "weir-check-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	x := &inspection{report: Report{Directory: dir, Processors: []*Processor{}, Damage: []Damage{}}}
	// What the store mends as it opens, it reports only in its log.
	log := zerolog.New(io.Discard).Level(zerolog.ErrorLevel).Hook(zerolog.HookFunc(func(_ *zerolog.Event, _ zerolog.Level, message string) {
		x.note(Damage{Message: fromLog + message})
	}))
	if x.store, err = repos.Open(repos.Options{Dir: dir, FS: newOverlay(scratch), Log: log}); err != nil {
		return &x.report, x.tolerate(err, Damage{})
	}
	err = x.run(dir, exportTo)
	return &x.report, errors.Join(err, x.tolerate(x.store.Close(), Damage{}))
}

func (x *inspection) run(dir, exportTo string) (err error) {
	if x.report.Space, x.segmentSizes, err = measure(dir, x.store.Dirs()); err != nil {
		return err
	}
	if exportTo != "" {
		if x.export, err = newExporter(exportTo); err != nil {
			return err
		}
		defer func() { x.report.Exported, err = x.export.count, errors.Join(err, x.export.close()) }()
	}
	owners, err := x.store.Owners()
	if err = cmp.Or(err, x.loadGraphs()); err != nil {
		return err
	}
	queues := map[flowfile.Owner][]*flowfile.Queue{}
	for _, q := range x.store.Queues() {
		queues[q.ID.Owner] = append(queues[q.ID.Owner], q)
	}
	// What waits to go to another node counts for its processor.
	withOutlets := map[string][]*flowfile.Queue{}
	for _, name := range slices.Sorted(maps.Keys(owners)) {
		processor := engine.ProcessorOwnerName(name)
		withOutlets[processor] = append(withOutlets[processor], queues[owners[name]]...)
	}
	for _, name := range slices.Sorted(maps.Keys(withOutlets)) {
		if err := x.checkProcessor(x.place(name), owners[name], withOutlets[name]); err != nil {
			return err
		}
	}
	return cmp.Or(
		x.tolerate(x.store.VerifyReferences(), Damage{}),
		x.tolerate(x.store.Events(func(*provenance.Event) error { x.report.Events++; return nil }), Damage{}),
		x.tolerate(raftstate.Verify(filepath.Join(dir, "raft")), Damage{}),
	)
}

// loadGraphs reads the revisions that say which address each processor has now.
func (x *inspection) loadGraphs() error {
	revisions, err := stored.Revisions(x.store)
	x.names = map[string]func(graph.ID) graph.Address{}
	for project, r := range revisions {
		if g, err := graph.Decode(r.Graph); err == nil {
			x.names[project] = g.Names()
		} else {
			x.note(Damage{Project: project, Message: err.Error()})
		}
	}
	return x.tolerate(err, Damage{})
}

func (x *inspection) place(ownerName string) *Processor {
	project, id, _ := engine.SplitOwnerName(ownerName)
	address := id.FirstAddress()
	if nameOf := x.names[project]; nameOf != nil {
		address = nameOf(id)
	}
	return &Processor{Project: project, Address: string(address)}
}

func (x *inspection) checkProcessor(p *Processor, owner flowfile.Owner, queues []*flowfile.Queue) error {
	at := Damage{Project: p.Project, Address: p.Address}
	err := x.tolerate(x.store.ScanState(owner, "", func(string, []byte) error { p.StateKeys++; return nil }), at)
	pinned := map[uint64]bool{}
	for _, q := range queues {
		holding := engine.HoldingOf(q.ID.Lane)
		held, _ := q.Totals()
		p.amount(holding).Count += held.Count
		p.amount(holding).Size += held.Size
		if err != nil {
			return err
		}
		err = x.tolerate(q.Walk(func(page *flowfile.Page) error {
			for _, extent := range page.Extents {
				pinned[extent.Segment] = true
			}
			return x.checkPage(entry{Project: p.Project, Address: p.Address, Holding: holding}, page)
		}), at)
	}
	for segment := range pinned {
		p.Pins += x.segmentSizes[segment]
	}
	if len(queues) > 0 || p.StateKeys > 0 {
		x.report.Processors = append(x.report.Processors, p)
	}
	return err
}

// tolerate reports an error that is damage, and returns any other.
func (x *inspection) tolerate(err error, at Damage) error {
	if !errors.Is(err, wire.ErrDamaged) && !errors.Is(err, raftstate.ErrDamaged) {
		return err
	}
	at.Message = err.Error()
	x.note(at)
	return nil
}

func (x *inspection) note(d Damage) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.report.addDamage(d)
}
