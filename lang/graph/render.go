package graph

import (
	"fmt"
	"regexp"
	"strings"
)

// notation is a diagram language, as format strings. Users' text goes only into
// labels, through escape; nodes and groups get generated ids.
type notation struct {
	head, tail       string
	open, close      string // id, label
	node             string // id, name, type
	edge, dottedEdge string // from, to, label
	escape           func(string) string
}

var mermaidSpecial = regexp.MustCompile(`[^\pL\pN_ .\-\[\]]`)

var mermaid = notation{
	head:       "flowchart LR\n",
	open:       `subgraph %s["%s"]`,
	close:      "end",
	node:       `%s["%s<br/>%s"]`,
	edge:       `%s -->|"%[3]s"| %[2]s`,
	dottedEdge: `%s -.->|"%[3]s"| %[2]s`,
	escape: func(text string) string {
		return mermaidSpecial.ReplaceAllStringFunc(text, func(special string) string {
			return fmt.Sprintf("#%d;", []rune(special)[0])
		})
	},
}

var dot = notation{
	head:       "digraph {\n  rankdir=LR;\n  node [shape=box];\n",
	tail:       "}\n",
	open:       `subgraph cluster_%s { label="%s";`,
	close:      "}",
	node:       `%s [label="%s\n%s"];`,
	edge:       `%s -> %s [label="%s"];`,
	dottedEdge: `%s -> %s [label="%s", style=dashed];`,
	escape:     strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace,
}

// Mermaid draws the graph as a Mermaid flowchart, with flows and modules as subgraphs.
func (g *Graph) Mermaid() string { return mermaid.draw(g) }

// DOT draws the graph for Graphviz, with flows and modules as clusters.
func (g *Graph) DOT() string { return dot.draw(g) }

func (n notation) draw(g *Graph) string {
	var out strings.Builder
	var open []string
	line := func(format string, args ...any) {
		fmt.Fprintf(&out, strings.Repeat("  ", len(open)+1)+format+"\n", args...)
	}
	closeDownTo := func(depth int) {
		for len(open) > depth {
			open = open[:len(open)-1]
			line(n.close)
		}
	}

	out.WriteString(n.head)
	ids, groups := make(map[Address]string, len(g.Processors)), 0
	// Processors are sorted by address, so those of one group stand together.
	for i, p := range g.Processors {
		steps := p.Address.Steps()
		last, shared := len(steps)-1, 0
		for shared < min(len(open), last) && open[shared] == steps[shared] {
			shared++
		}
		closeDownTo(shared)
		for _, step := range steps[shared:last] {
			line(n.open, fmt.Sprint("g", groups), n.escape(step))
			open, groups = append(open, step), groups+1
		}
		ids[p.Address] = fmt.Sprint("p", i)
		line(n.node, ids[p.Address], n.escape(steps[last]), n.escape(p.Type))
	}
	closeDownTo(0)
	for _, p := range g.Processors {
		for _, from := range p.From {
			edge := n.edge
			if from.Relationship == "failure" {
				edge = n.dottedEdge
			}
			line(edge, ids[from.Processor], ids[p.Address], n.escape(from.Relationship))
		}
	}
	out.WriteString(n.tail)
	return out.String()
}
