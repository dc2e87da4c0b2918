package plan_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
)

func TestMarkdownOfAPlan(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	c.Holdings["f.a"] = queued(500)
	require.Equal(t, strings.ReplaceAll(`### Plan: 1 to change, 1 to remove.

'''text
Project default, from revision 1
'''

**Data that is discarded**

'''text
f.a: 500 queued FlowFiles (500 kB)
'''

**Changes**

'''diff
- f.a (tag)
#     DISCARDS 500 queued FlowFiles (500 kB)

! f.out (sink)
-     from = f.a.success
+     from = f.in.success
#     does not restart
'''
`, "'", "`"), c.plan(chain("out")+removed("f.a", "discard")).Markdown())
}

var fence = regexp.MustCompile("^ {0,3}```")

// prose returns what stands outside the code blocks, by CommonMark's rules.
func prose(t require.TestingT, markdown string) (outside string) {
	inside := false
	for line := range strings.Lines(strings.ReplaceAll(markdown, "\r", "\n")) {
		if fence.MatchString(line) {
			inside = !inside
		} else if !inside {
			outside += line
		}
	}
	require.False(t, inside, "a code block stays open")
	return outside
}

func TestUsersTextStaysText(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"```", "\n", "\r", " ", "@team", "</details>", "\x1b[2J", "\u202e", "\u2028", "\xff"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "text"), "") + "@team"
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		address := graph.Address(text)
		p := plan.Plan{
			Project: text, Source: plan.Source{Commit: text, Subject: text, Environment: text},
			Parameters: []plan.Parameter{{Parameter: graph.Parameter{Name: text, Value: encoded, Origin: text}}},
			Changes: []plan.Change{{
				Address: address, Type: text, Action: plan.Remove, Fate: graph.Discard, Holding: queued(1), Restarts: []string{text},
				Edits: []plan.Edit{{Name: text, Key: &text, Action: plan.Add, New: encoded}, {Name: "r", New: encoded, Reference: true}},
			}},
			Errors: []plan.Notice{{Message: text}}, Warnings: []plan.Notice{{Address: address, Message: text}},
		}
		require.NotContains(t, prose(t, p.Markdown()), "@")
		require.False(t, strings.ContainsFunc(p.Text(false), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }))
	})
}

func TestLongPlanFitsAComment(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	c.Holdings["f.a"] = queued(1)
	huge := fmt.Sprintf("parameter \"p\" { default = %q }\n", strings.Repeat("é", 100_000))
	p := c.plan(manySinks(3000, `"${each.key}\n`+strings.Repeat(`x\n`, 50)+`"`) + huge)
	markdown := p.Markdown()
	require.Less(t, len(markdown), 65_536)
	require.Contains(t, markdown, "f.a: It is no longer defined")
	require.Contains(t, markdown, "<details><summary>Changes</summary>")
	require.Regexp(t, `\d{4} more did not fit`, prose(t, markdown))
	require.True(t, utf8.ValidString(markdown))

	p.Errors = slices.Repeat(p.Errors, 5000)
	p.Warnings = p.Errors
	markdown = p.Markdown()
	require.Less(t, len(markdown), 65_536)
	require.Contains(t, prose(t, markdown), "it has 5,000 errors")
}

// manySinks has count+1 processors. The script is HCL.
func manySinks(count int, script string) string {
	return fmt.Sprintf(`flow "f" {
  processor "listen" "in" {}
  processor "sink" "out" {
    for_each = flatten([for i in range(%d) : [for j in range(100) : "${i}_${j}"]])
    from     = [in.success]
    path     = "out/{{ attr.filename }}"
    password = secret("env:KEY")
    script   = %s
  }
}
`, count/100, script)
}

func BenchmarkMakeAndRender(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		c := newCluster(b, manySinks(count, `"old"`))
		for _, p := range c.Graph.Processors {
			c.Holdings[p.ID()] = queued(1)
		}
		for name, project := range map[string]string{
			"one":     manySinks(count, `each.key == "0_0" ? "new" : "old"`),
			"all":     manySinks(count, `"new"`),
			"moved":   edited(manySinks(count, `"old"`), `"f"`, `"g"`) + moved("f", "g"),
			"refused": edited(manySinks(count, `"old"`), `"f"`, `"g"`),
		} {
			proposal := plan.Proposal{Graph: c.compile(project)}
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					p, _ := plan.Make(catalog, c.Running, proposal)
					p.Text(false)
					p.Markdown()
				}
			})
		}
	}
}
