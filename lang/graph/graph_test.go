package graph_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
)

var awkward = graph.Address("f").Child("m").Instance(`a."<b>"#\`).Child("p")

var sample = &graph.Graph{
	Project:  "plant",
	Services: []*graph.Service{{Address: "service.rows", Type: "csv", Properties: graph.Properties{"fields": json.RawMessage(`{"z":"int","a":"<"}`)}}},
	Processors: []*graph.Processor{
		{Address: "f.end", Type: "source", Queue: graph.DefaultQueue},
		{Address: awkward, Type: "tag", From: []graph.Connection{{Processor: "f.end", Relationship: "success"}}},
		{Address: "f.z", Type: "sink", From: []graph.Connection{{Processor: awkward, Relationship: "failure"}}},
	},
}

func TestRevisionRoundTrip(t *testing.T) {
	revision, err := graph.Encode(sample)
	require.NoError(t, err)
	decoded, err := graph.Decode(revision)
	require.NoError(t, err)
	require.Equal(t, sample, decoded)
}

func TestDecodeRefuses(t *testing.T) {
	for revision, want := range map[string]string{
		`{"version":3,"processors":"in another form"}`: "format version 3, and this weir reads up to 2; upgrade weir",
		`{"project":"x"}`:          "no format version",
		`{"version":1,"other":1}`:  "damaged",
		`{"version":1,"project":"`: "damaged",
	} {
		_, err := graph.Decode([]byte(revision))
		require.ErrorContains(t, err, want)
	}
}

func TestMermaid(t *testing.T) {
	require.Equal(t, `flowchart LR
  subgraph g0["f"]
    p0["end<br/>source"]
    subgraph g1["m[#34;a.#92;#34;#60;b#62;#92;#34;#35;#92;#92;#34;]"]
      p1["p<br/>tag"]
    end
    p2["z<br/>sink"]
  end
  p0 -->|"success"| p1
  p1 -.->|"failure"| p2
`, sample.Mermaid())
}

func TestDOT(t *testing.T) {
	require.Equal(t, `digraph {
  rankdir=LR;
  node [shape=box];
  subgraph cluster_g0 { label="f";
    p0 [label="end\nsource"];
    subgraph cluster_g1 { label="m[\"a.\\\"<b>\\\"#\\\\\"]";
      p1 [label="p\ntag"];
    }
    p2 [label="z\nsink"];
  }
  p0 -> p1 [label="success"];
  p1 -> p2 [label="failure", style=dashed];
}
`, sample.DOT())
}
