package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/suggest"
)

// addressBook holds every flow, module and processor: each instance, and under for_each
// also the block as a whole.
type addressBook map[graph.Address]addressee

type addressee struct {
	*block
	hasInstances bool
}

func (a addressBook) note(b *block, address graph.Address, hasInstances bool) {
	if b.kind != serviceBlock {
		a[address] = addressee{b, hasInstances}
	}
}

func (a addressBook) has(address graph.Address) bool { return a[address].block != nil }

// lacksInstance reports whether an address leads to a block with for_each, but not to one of its keys.
func (a addressBook) lacksInstance(address graph.Address) bool {
	var at graph.Address
	for _, step := range address.Steps() {
		if name, _, hasKey := strings.Cut(step, "["); !a.has(at.Child(step)) {
			return hasKey && a[at.Child(name)].hasInstances
		}
		at = at.Child(step)
	}
	return false
}

func (a addressBook) hint(address graph.Address) string {
	var known []string
	for _, other := range sortedKeys(a) {
		known = append(known, string(other))
	}
	if meant := suggest.Closest(string(address), known); meant != "" {
		return fmt.Sprintf(" Did you mean %s?", meant)
	}
	return ""
}

var addressStep = regexp.MustCompile(`^([a-z][a-z0-9_]*)(?:\[("(?:[^"\\]|\\.)*")\])?(?:$|\.\b)`)

// parseAddress reads an address that is relative to base, and spells it as the compiler does.
func (c *compiler) parseAddress(text string, base graph.Address, at hcl.Range, mayBeService bool) (graph.Address, bool) {
	address := base
	for rest := text; ; {
		step := addressStep.FindStringSubmatch(rest)
		if step == nil {
			break
		}
		switch {
		case step[1] == serviceScope && !mayBeService:
			c.errorf(at, "Invalid address", "A service holds no queue and no state, so it can be renamed or deleted as it is. Remove this block.")
			return "", false
		case step[1] == moduleScope:
			c.errorf(at, "Invalid address", `In an address a module goes by its name alone, without "module." before it.`)
			return "", false
		}
		if address = address.Child(step[1]); step[2] != "" {
			key, err := strconv.Unquote(step[2])
			if err != nil {
				break
			}
			address = address.Instance(key)
		}
		if rest = rest[len(step[0]):]; rest == "" {
			return address, true
		}
	}
	c.errorf(at, "Invalid address", `%q is not an address. An address is names joined by dots, as in "sensors.store" or "partners.feed[\"acme\"]".`, text)
	return "", false
}
