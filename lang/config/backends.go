package config

import (
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

func backendOf(queue *settings) graph.Address {
	if len(queue.services) == 0 {
		return ""
	}
	return queue.services[0]
}

// checkBackends refuses what would let a backed queue's data depend on one node's disk again.
func (c *compiler) checkBackends() {
	var all []*graph.Processor
	for _, p := range c.processors {
		all = append(all, p.Processor)
	}
	moving := graph.MovedFromBackend(all)
	for _, p := range c.processors {
		origin := moving[p.Address]
		if origin == "" || p.spec.Role == schema.Source {
			continue
		}
		name, at := `run_on = "one"`, p.at("run_on")
		if p.Queue.Balance != "" {
			name, at = "balance", p.nested[queueBlock][0].at("balance")
		}
		if origin == p.Address {
			c.errorf(at, "Conflicting arguments", `A backend spreads the FlowFiles over the nodes itself. Remove balance; to have one node take them all, set run_on = "one".`)
		} else {
			c.errorf(at, "Unsafe after a backend", "%s moves FlowFiles to another node's disk, where the backed queue of %s cannot tell whether they are delivered. "+
				`Remove it, or give this queue a backend too, which spreads them and works with run_on = "one".`, name, origin)
		}
	}
}
