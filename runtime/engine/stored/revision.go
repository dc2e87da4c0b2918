package stored

import (
	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/wire"
)

// The revision that a node runs for a project is in the state of owner 0, which is no processor:
//
//	"revision/" project -> number:uvarint graph
const revisionPrefix = "revision/"

// Revision is the one that a project's queues go by.
type Revision struct {
	Number uint64
	Graph  []byte
}

// SaveRevision commits the revision that a project is about to run.
func SaveRevision(store *repos.Store, project string, r Revision) error {
	tx := store.Begin()
	tx.SetState(0, revisionPrefix+project, append(wire.AppendUint(nil, r.Number), r.Graph...))
	return tx.Commit()
}

// Revisions returns what SaveRevision last stored for each project.
func Revisions(store *repos.Store) (map[string]Revision, error) {
	revisions := map[string]Revision{}
	err := store.ScanState(0, revisionPrefix, func(key string, value []byte) error {
		in := wire.Reader{Rest: value}
		number := in.Uint()
		revisions[key[len(revisionPrefix):]] = Revision{number, in.Rest}
		return in.Err("a project's revision")
	})
	return revisions, err
}
