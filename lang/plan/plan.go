// Package plan compares what a project runs with what is proposed. It says what would
// change and what becomes of the data there, and makes the graph of the next revision.
package plan

import "github.com/weir/weir/lang/graph"

// Amount is some FlowFiles and the bytes of their content.
type Amount struct {
	Count int64 `json:"count"`
	Size  int64 `json:"size"`
}

// Holding is what the nodes keep for one processor.
type Holding struct {
	Queued      Amount `json:"queued"` // with those in flight
	DeadLetters Amount `json:"dead_letters"`
	// State says that it has stored something of its own, such as a cursor.
	State bool `json:"state"`
}

// Source says where a proposal comes from.
type Source struct {
	// Commit is empty outside Git. Dir is the project's directory inside the repository.
	Commit string `json:"commit,omitempty"`
	Dir    string `json:"dir,omitempty"`
	// Subject is the first line of the commit's message.
	Subject string `json:"subject,omitempty"`
	// Dirty says that the project's files differ from the commit's.
	Dirty       bool   `json:"dirty,omitempty"`
	Environment string `json:"environment,omitempty"`
}

// Running is what a cluster knows of a project.
type Running struct {
	Cluster string
	// Revision is 0, and Graph nil, for a project that was never applied.
	Revision uint64
	Graph    *graph.Graph
	// Holdings lists the processors that hold anything, also those that Graph does not name.
	Holdings map[graph.ID]Holding
	// Stopped lists the processors that were stopped by hand.
	Stopped []graph.ID
	// CheckSecret says why a reference cannot be resolved. Nil checks none.
	CheckSecret func(reference string) error
}

// Proposal is what a project is to become.
type Proposal struct {
	Graph  *graph.Graph
	Source Source
	// RollbackTo is the number of the earlier revision that Graph is, or 0.
	RollbackTo uint64
	// Local is for weir run, which parks what an apply would refuse to delete, and takes
	// literal passwords.
	Local bool
}

// Plan is the one document from which every rendering is drawn. It holds no sensitive value.
type Plan struct {
	Project string `json:"project"`
	Cluster string `json:"cluster"`
	// Base is the revision that the plan starts from.
	Base       uint64 `json:"base"`
	RollbackTo uint64 `json:"rollback_to,omitempty"`
	Source     Source `json:"source"`

	Changes []Change `json:"changes"`
	// Errors are why the plan cannot be applied.
	Errors   []Notice `json:"errors,omitempty"`
	Warnings []Notice `json:"warnings,omitempty"`
}

// Change is what happens to one processor or service.
type Change struct {
	Address graph.Address `json:"address"`
}

// Notice is an error or a warning: what is wrong, and how to mend it.
type Notice struct {
	Address graph.Address `json:"address,omitempty"`
	Message string        `json:"message"`
}

// Empty reports whether applying the plan would change nothing that runs.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 }
