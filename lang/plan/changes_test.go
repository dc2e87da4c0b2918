package plan_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
)

func TestTextOfAPlan(t *testing.T) {
	c := newCluster(t, plant)
	c.Holdings["f.inbox"] = plan.Holding{State: true}
	c.Holdings["f.store"] = plan.Holding{Queued: plan.Amount{Count: 1200, Size: 3_400_000}, DeadLetters: plan.Amount{Count: 2, Size: 90}}
	c.Stopped = []graph.ID{"f.alarms"}
	p, _ := c.make(plan.Proposal{
		Source: plan.Source{Commit: "0123456789abcdef", Subject: "Lower the alarm", Dirty: true, Environment: "prod"},
		Graph: c.compile(edited(plant, "70", "60", "db:spare", "db:other", ":80", ":81", `"in"`, `"/srv"`, `"store" "store"`, `"store" "keep"`,
			`writer = "jsonl"`, "writer = \"jsonl\"\nqueue { max_size = \"512MiB\" }\nretry { max_backoff = \"90m\" }") + moved("f.store", "f.keep")),
	})
	require.Equal(t, `Project default in prod, from revision 1
Commit 0123456789 Lower the alarm (with uncommitted changes)

  ~ param.alarm_level = 70 -> 60  (default)

  ~ service.main (db)
      # restarts, as service.spare restarts

  ~ service.spare (db)
      ~ url = (sensitive) -> another value
      # restarts, as its settings change

  ~ f.alarms (sink)
      - queue.max_count = 10000
      ~ queue.max_size = "1GB" -> "512MiB"
      ~ retry.max_backoff = "1m" -> "1h30m"
      # does not restart

  ~ f.inbox (source)
      ~ directory = "in" -> "/srv"
      # restarts, as its settings change
      # its cursor no longer fits, as it was made for the old directory

  ~ f.store -> f.keep (store)
      # restarts, as service.main restarts
      # keeps 1,200 queued FlowFiles (3.4 MB) and 2 dead letters (90 B)

  ~ f.triage (route)
      ~ param.alarm_level = 70 -> 60
      # restarts, as its settings change

  ~ f.web (listen)
      ~ address = ":80" -> ":81"
      # restarts and reopens its port, as its settings change

Warning: The work tree has changes that are not committed, so no commit holds this revision and it cannot be promoted.

Warning: f.alarms: It was stopped by hand, and stays stopped. `+"`weir start`"+` reverts that.

Plan: 5 to change, 1 to move, 6 to restart.
`, p.Text(false))
	require.Contains(t, p.Text(true), "\x1b[33m~ f.web (listen)")
}

func TestWhatEachEditShows(t *testing.T) {
	const inSink, alarm, odd = `writer = "jsonl"`, `alarm = "record.value >= param.alarm_level"`, `odd = "record.id % 2 == 1"`
	for want, edit := range map[string][]string{
		"~ the order of routes = [\"alarm\", \"odd\"] -> [\"odd\", \"alarm\"]\n      # restarts": {alarm + ", " + odd, odd + ", " + alarm},
		"- routes.odd = \"record.id % 2 == 1\"\n      - drop = \"odd\"\n":                        {", " + odd, "", `["odd"]`, "[]"},
		"(sink)\n      + from = f.triage.odd\n      # does not restart":                          {"[triage.alarm]", "[triage.alarm, triage.odd]", `["odd"]`, "[]"},
		"~ writer = \"jsonl\" -> service.readings\n      # restarts":                             {inSink, "writer = service.readings"},
		"~ mode = \"append\" -> \"replace\"":                                                     {inSink, inSink + "\nmode = \"replace\""},
		"+ cron = \"0 3 * * *\"\n      + timezone = \"Europe/Berlin\"\n      # does not restart": {inSink, inSink + "\ncron = \"0 3 * * *\"\ntimezone = \"Europe/Berlin\""},
		"~ enabled = true -> false\n      # stops":                                               {inSink, inSink + "\nenabled = false"},
		"+ description = \"Alarms\"\n      # does not restart":                                   {inSink, inSink + "\ndescription = \"Alarms\""},
		"+ log_level = \"debug\"\n      # restarts":                                              {inSink, inSink + "\nlog_level = \"debug\""},
		"+ headers[\"X-Key\"] = secret(\"env:KEY\")":                                             {inSink, inSink + "\nheaders = { X-Key = secret(\"env:KEY\") }"},
		"f.store (store)\n      # restarts, as the fields of the records that arrive change":     {`value = "float"`, `value = "decimal"`},
		"  + f.more (listen)\n      + drop = \"success\"\n\n":                                    {`flow "f" {`, "flow \"f\" {\n" + `processor "listen" "more" { drop = ["success"] }`},
	} {
		require.Contains(t, newCluster(t, plant).plan(edited(plant, edit...)).Text(false), want)
	}
}

func TestLongTextIsShownByLine(t *testing.T) {
	project := edited(plant, `writer = "jsonl"`, "writer = \"jsonl\"\nscript = <<EOT\n1\n2\n3\n4\n5\n6\nEOT")
	require.Contains(t, newCluster(t, project).plan(edited(project, "\n6\n", "\nsix\n")).Text(false), `
      ~ script =
            3
            4
            5
          - 6
          + six
`)
}

func TestCursorIsKeptUnlessItsSubjectChanges(t *testing.T) {
	c := newCluster(t, plant)
	c.Holdings["f.inbox"] = plan.Holding{State: true}
	require.Contains(t, c.plan(edited(plant, `{ directory = "in" }`, "{\ndirectory = \"in\"\npattern = \"*.csv\"\n}")).Text(false), "# keeps its cursor")
	text := c.plan(edited(plant, `"source" "inbox" { directory = "in" }`, `"listen" "inbox" {}`)).Text(false)
	require.Contains(t, text, "~ type = \"source\" -> \"listen\"\n      - directory = \"in\"\n")
	require.Contains(t, text, "its cursor no longer fits, as it was made for the old type")
	require.NotContains(t, text, "pattern")
}

func TestChangedTypeKeepsTheQueue(t *testing.T) {
	c := newCluster(t, chain("a", "out"))
	c.Holdings["f.a"] = queued(2)
	require.Contains(t, c.apply(edited(chain("a", "out"), `"tag"`, `"sink"`)).Text(false), "# keeps 2 queued FlowFiles")
	require.Equal(t, graph.ID("f.a"), c.ids()["f.a"])
}

func TestSameMeaningPlansEmpty(t *testing.T) {
	c := newCluster(t, plant)
	p := c.plan("# A comment.\n" + edited(plant,
		"[inbox.success, web.success]", "[\nweb.success,\ninbox.success,\n]",
		`{ directory = "in" }`, "{\nsettle = \"60s\"\npattern = \"*\"\ndirectory = lower(\"IN\")\nrun_on = \"one\"\n}",
		`writer = "jsonl"`, "writer = \"jsonl\"\nverbose = false\nheaders = {}\nscript = \"\"\nenabled = true\nretry { backoff = \"1000ms\" }",
	))
	require.Equal(t, "no changes", p.Summary())
	require.Contains(t, p.Text(false), "    param.alarm_level = 70  (default)\n\nNo changes.\n")

	// As an older weir wrote it.
	inbox := c.Graph.Processors[1]
	delete(inbox.Properties, "pattern")
	inbox.Properties["settle"], inbox.Properties["directory"] = json.RawMessage(`"60s"`), json.RawMessage(`"\u0069n"`)
	p, next := c.make(plan.Proposal{Graph: c.compile(plant)})
	require.Empty(t, p.Changes)
	require.Equal(t, c.encode(c.Graph), c.encode(next), "the engine would see a change")
}

func TestParametersShowTheirOrigin(t *testing.T) {
	c := newCluster(t, plant+`parameter "old" { default = { a = [1] } }`)
	c.options.Params = map[string]string{"alarm_level": "70"}
	text := c.plan(edited(plant, "{ default = 70 }", "{\ntype = number\ndefault = 70\n}") + `parameter "new" { default = "x" }`).Text(false)
	require.Contains(t, text, `
    param.alarm_level = 70  (default -> --param)
  + param.new = "x"  (default)
  - param.old = { a = [1] }  (default)
`)
}
