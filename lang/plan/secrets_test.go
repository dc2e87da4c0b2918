package plan_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/plan"
)

func withSinkArgument(argument string) string {
	return edited(plant, `writer = "jsonl"`, "writer = \"jsonl\"\n"+argument)
}

func requireUnsaid(t *testing.T, p *plan.Plan, secret string) {
	t.Helper()
	document, err := json.Marshal(p)
	require.NoError(t, err)
	require.NotContains(t, string(document), secret)
}

func TestLiteralPasswordsAreRefusedAndNeverShown(t *testing.T) {
	for _, project := range []string{
		withSinkArgument(`password = "hunter2"`),
		withSinkArgument(`headers = { a = secret("env:A"), b = "hunter2" }`),
		withSinkArgument(`password = "https://app:hunter2@${secret("env:HOST")}"`),
		withSinkArgument(`password = param.careless`) + `parameter "careless" { default = "hunter2" }`,
		edited(plant, "db:spare", "db://app:hunter2@host"),
		edited(plant, "db:spare", "db://app:${param.careless}@host") + `parameter "careless" { default = "hunter2" }`,
		edited(plant, "db:spare", "host=db password=hunter2"),
	} {
		c := newCluster(t, plant)
		p := c.plan(project)
		require.Len(t, p.Errors, 1, project)
		require.Contains(t, p.Errors[0].Message, "literal password or key")
		requireUnsaid(t, p, "hunter")

		c.local = true
		requireUnsaid(t, c.apply(project), "hunter")
		p = c.plan(edited(project, "hunter2", "hunter3"))
		require.Contains(t, p.Text(false), "-> another value")
		requireUnsaid(t, p, "hunter")
		requireUnsaid(t, c.plan(plant), "hunter")
	}
}

func TestTextAroundAReferenceIsAccepted(t *testing.T) {
	p := newCluster(t, plant).apply(withSinkArgument(`password = "Bearer ${secret("env:TOKEN")}"`))
	require.Contains(t, p.Text(false), `+ password = (sensitive) + secret("env:TOKEN")`)
}

func TestMissingSecretIsReportedOnceWithItsUsers(t *testing.T) {
	c := newCluster(t, plant)
	var asked []string
	c.CheckSecret = func(reference string) error {
		if asked = append(asked, reference); reference == "env:DB" {
			return errors.New("it is not set")
		}
		return nil
	}
	p := c.plan(withSinkArgument(`headers = { a = secret("env:DB"), b = secret("env:DB"), c = secret("file:c") }`))
	require.Equal(t, []plan.Notice{{
		Address: "service.main", Message: "The secret env:DB cannot be resolved: it is not set. It is needed by service.main and f.alarms.",
	}}, p.Errors)
	require.Equal(t, []string{"env:DB", "file:c"}, asked)

	c.Holdings["f.store"] = queued(1)
	require.Contains(t, c.apply(removed("f", "drain")).Text(false), "Warning: f.store: It cannot drain until the secret env:DB can be resolved")
}

func TestSensitiveValueFromTheCommandLineStaysLocal(t *testing.T) {
	c := newCluster(t, plant)
	c.options.Params = map[string]string{"key": "hunter2"}
	project := withSinkArgument("password = param.key") + "parameter \"key\" {\ntype = string\nsensitive = true\n}"
	p := c.plan(project)
	require.Len(t, p.Errors, 1)
	require.Contains(t, p.Errors[0].Message, "parameter key comes from --param")
	c.local = true
	requireUnsaid(t, c.apply(project), "hunter2")
}

func TestPropertyOfAnotherVersionIsTakenAsSensitive(t *testing.T) {
	c := newCluster(t, plant)
	c.Graph.Processors[0].Properties["old_key"] = json.RawMessage(`"hunter2"`)
	c.Graph.Services[0].Type = "gone"
	p := c.plan(plant)
	require.Contains(t, p.Text(false), "- old_key = (sensitive)")
	requireUnsaid(t, p, "hunter2")
}
