package engine

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/flowfile"
)

// resident is what belongs to a processor's id, and so lasts through revisions.
type resident struct {
	id      graph.ID
	owner   flowfile.Owner
	inbound *inbound
	meter   meter
	// logAddress is what its log lines say, which a move changes under a running component.
	logAddress atomic.Pointer[graph.Address]
}

func newResident(store *repos.Store, id graph.ID, owner flowfile.Owner) *resident {
	return &resident{id: id, owner: owner, inbound: newInbound(store, owner)}
}

// ownerName is the name under which the store knows a processor.
func (e *Engine) ownerName(id graph.ID) string { return e.project + "/" + string(id) }

// admitResidents makes sure that every id which a graph names has a resident.
func (e *Engine) admitResidents(g *graph.Graph) error {
	missing := map[string]graph.ID{}
	need := func(id graph.ID) {
		if id != "" && e.residents[id] == nil {
			missing[e.ownerName(id)] = id
		}
	}
	for _, p := range g.Processors {
		need(p.ID())
	}
	for _, r := range g.Retired {
		need(r.ID)
		need(r.To)
		for _, id := range slices.Concat(slices.Collect(maps.Values(r.Readers))...) {
			need(id)
		}
	}
	owners, err := e.store.Owners(slices.Sorted(maps.Keys(missing))...)
	if err != nil {
		return err
	}
	for name, id := range missing {
		e.residents[id] = newResident(e.store, id, owners[name])
	}
	return nil
}

// storedResidents lists, by project, every processor that the store has ever known.
// The residents are fit for queues and state, and have no meter.
func storedResidents(store *repos.Store, wanted func(project string, id graph.ID) bool) (map[string][]*resident, error) {
	owners, err := store.Owners()
	residents := map[string][]*resident{}
	for _, name := range slices.Sorted(maps.Keys(owners)) {
		if project, id, _ := strings.Cut(name, "/"); wanted(project, graph.ID(id)) {
			residents[project] = append(residents[project], newResident(store, graph.ID(id), owners[name]))
		}
	}
	return residents, err
}

var errEnough = errors.New("seen enough")

// hasState takes state that cannot be read for state that is there.
func (r *resident) hasState(store *repos.Store) bool {
	return store.ScanState(r.owner, stateOwn, func(string, []byte) error { return errEnough }) != nil
}
