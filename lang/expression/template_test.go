package expression

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func template(t require.TestingT, source string) *Template {
	compiled, problems := CompileTemplate(source, testScope())
	require.Empty(t, problems, source)
	return compiled
}

func TestTemplateText(t *testing.T) {
	env := testEnv()
	for source, want := range map[string]string{
		``:           ``,
		`a }} b { c`: `a }} b { c`,
		`é{{attr.device}}€{{ 'ü' + attr.count }}.`:              `éd7€ü12.`,
		`{{ record.id }} {{ record.price }} {{ record.day }}`:   `9007199254740993 12.340 2027-03-01`,
		`{{ 'a}}b' }}{{ "\"}}" }}{{ ` + "`}}`" + ` /* }} */ }}`: `a}}b"}}}}`,
		`{{ {a: {b: record.status}}}}!`:                         `{"a":{"b":503}}!`,
		`{"n":{{ record.status }}}`:                             `{"n":503}`,
		`{{{ attr.device }}}`:                                   `{d7}`,
		`{{ '{{' }} attr.device }}`:                             `{{ attr.device }}`,
		`{{ attr.absent ?? '-' }} it's {{ attr.empty }}#\`:      `- it's #\`,
	} {
		text, err := template(t, source).Text(env)
		require.NoError(t, err, source)
		assert.Equal(t, want, text, source)
	}
}

func TestValuesAreNotRenderedAgain(t *testing.T) {
	text, err := template(t, `{{ attr.x }}`).Text(&Env{FlowFile: attributes{"x": "{{ param.token }}"}})
	require.NoError(t, err)
	require.Equal(t, "{{ param.token }}", text)
}

func TestNilInATemplateFails(t *testing.T) {
	_, err := template(t, `a{{ attr.absent }}`).Text(testEnv())
	require.EqualError(t, err, "attr.absent is missing or nil; ?? gives it a default")
}

func TestTemplateProblemsPointIntoTheTemplate(t *testing.T) {
	for source, want := range map[string][]string{
		`é {{ uper(attr.a) }} ü {{ param.levle }}`: {`uper`, `param.levle`},
		`a {{ attr.a }} {{ attr.b }`:               {`{{`},
		`{{ attr.a // }}`:                          {`{{`},
		`{{ attr.a @ }} {{ nope }}`:                {`@`, `nope`},
		`{{param.unset}}`:                          {`param.unset`},
		`{{  }}`:                                   {`  `},
	} {
		compiled, problems := CompileTemplate(source, testScope())
		require.Nil(t, compiled, source)
		var spans []string
		for _, p := range problems {
			spans = append(spans, source[p.Start:p.End])
		}
		assert.Equal(t, want, spans, source)
	}
}

func TestWhatATemplateReads(t *testing.T) {
	compiled := template(t, `{{ param.level }}{{ flowfile.size }}{{ local.sites.a }}`)
	require.Equal(t, []string{"local.sites", "param.level"}, compiled.ConstantsRead())
	require.True(t, compiled.ReadsSize())
	_, constant := compiled.Constant()
	require.False(t, constant)
}

func madeOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(p []string) string { return strings.Join(p, "") })
}

func TestEscapedTextIsConstant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := madeOf("{", "{{", "}", "}}", "'", " x").Draw(t, "text")
		got, constant := template(t, EscapeTemplate(text)).Constant()
		require.True(t, constant)
		require.Equal(t, text, got)
	})
}

func TestPath(t *testing.T) {
	for _, c := range []struct{ source, value, path, refusal string }{
		{source: `/srv/out/{{ attr.v }}.csv`, value: "2027/01/a", path: "/srv/out/2027/01/a.csv"},
		{source: `../out/{{ attr.v }}`, value: "a..b", path: "../out/a..b"},
		{source: `out/{{ attr.v }}/a`, value: "", path: "out/a"},
		{source: `out/{{ attr.v }}/a`, value: "./", path: "out/a"},
		{source: `../a/../b`, path: "../a/../b"},
		{source: `out/{{ attr.v }}`, value: "../a", refusal: `cannot lead out of "out"`},
		{source: `out/{{ attr.v }}`, value: "b/../a", refusal: ".. step"},
		{source: `out/.{{ attr.v }}/a`, value: ".", refusal: "cannot lead out"},
		{source: `out/{{ attr.v }}{{ attr.v }}/a`, value: ".", refusal: "cannot lead out"},
		{source: `{{ attr.v }}/etc/a`, value: "", refusal: "cannot lead out"},
		{source: `{{ attr.v }}`, value: "/etc/a", refusal: "absolute path"},
		{source: `out/{{ attr.v }}`, value: "/etc/a", refusal: "absolute path"},
		{source: `out/{{ attr.v }}`, value: `..\a`, refusal: "backslash"},
		{source: `out/{{ attr.v }}.csv`, value: "a\x00", refusal: "NUL"},
		{source: `out/{{ attr.v }}`, value: "", refusal: "no file name"},
		{source: `out/{{ attr.v }}`, value: "a/", refusal: "no file name"},
		{source: `out/{{ attr.v }}`, value: "..", refusal: "no file name"},
	} {
		path, err := template(t, c.source).Path(&Env{FlowFile: attributes{"v": c.value}})
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal, "%s with %q", c.source, c.value)
		} else if assert.NoError(t, err, c.source) {
			assert.Equal(t, c.path, filepath.ToSlash(path))
		}
	}
}

func TestPathStaysBelowItsDirectory(t *testing.T) {
	piece := madeOf(".", "..", "/", "a", "b")
	rapid.Check(t, func(t *rapid.T) {
		compiled := template(t, piece.Draw(t, "head")+"{{ attr.a }}"+piece.Draw(t, "middle")+"{{ attr.b }}"+piece.Draw(t, "tail"))
		path, err := compiled.Path(&Env{FlowFile: attributes{"a": piece.Draw(t, "a"), "b": piece.Draw(t, "b")}})
		if err != nil {
			return
		}
		below, err := filepath.Rel(filepath.Clean(compiled.Directory()), path)
		require.NoError(t, err)
		require.True(t, filepath.IsLocal(below) && below != ".", path)
	})
}
