package engine

import (
	"strings"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/component"
)

// Selection picks FlowFiles that one processor holds. The processor may be a parked one.
type Selection struct {
	Address graph.Address `json:"address"`
	// Holding is Queued or DeadLetters. A listing takes "" for both, dead letters first.
	Holding Holding `json:"holding,omitempty"`
	// IDs and Attributes narrow it: to those ids, and to FlowFiles with all those values.
	IDs        []string          `json:"ids,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

// Listed is a FlowFile without its content.
type Listed struct {
	ID      string    `json:"id"`
	Holding Holding   `json:"holding"`
	Created time.Time `json:"created"`
	Size    int64     `json:"size"`
	// Records says that the content is records, and not bytes.
	Records    bool              `json:"records"`
	InFlight   bool              `json:"in_flight,omitempty"`
	Attributes map[string]string `json:"attributes"`
	// Node is set in a cluster of several.
	Node string `json:"node,omitempty"`
}

// Handled is the FlowFiles that were retried or purged.
type Handled struct {
	Amount
	// Silent lists the nodes that did not answer, and may still hold some.
	Silent []string `json:"silent,omitempty"`
}

// StateEntry is one key of a processor's own state, with its value as people read and write it.
type StateEntry struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Node is set where each node of a cluster has a state of its own.
	Node string `json:"node,omitempty"`
}

func (s Selection) isAll() bool { return len(s.IDs) == 0 && len(s.Attributes) == 0 }

func (s Selection) matcher() func(*component.FlowFile) bool {
	ids := map[string]bool{}
	for _, id := range s.IDs {
		ids[strings.ToLower(id)] = true
	}
	return func(f *component.FlowFile) bool {
		for name, wanted := range s.Attributes {
			if value, isSet := f.Attrs.Get(name); !isSet || value != wanted {
				return false
			}
		}
		return len(ids) == 0 || ids[f.ID.String()]
	}
}
