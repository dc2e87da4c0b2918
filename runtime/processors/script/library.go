package script

import (
	"maps"
	"regexp"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	starlarkjson "go.starlark.net/lib/json"
	starlarkmath "go.starlark.net/lib/math"
	starlarktime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

const keptPatterns = 128

// predeclared is all that the code can reach, beside the language itself.
func predeclared(parameters schema.Map[string]) starlark.StringDict {
	dict := new(starlark.Dict)
	for _, entry := range parameters {
		_ = dict.SetKey(starlark.String(entry.Key), starlark.String(entry.Value)) // a new dict takes any text
	}
	dict.Freeze()
	return starlark.StringDict{
		"parameters": dict, "decimal": maker(value.TypeDecimal), "date": maker(value.TypeDate),
		"json": starlarkjson.Module, "math": starlarkmath.Module, "time": timeModule(), "re": regexModule(),
	}
}

// timeModule is Starlark's, except that from_timestamp gives UTC and not the host's zone.
func timeModule() *starlarkstruct.Module {
	members := maps.Clone(starlarktime.Module.Members)
	local := members["from_timestamp"].(*starlark.Builtin)
	members[local.Name()] = starlark.NewBuiltin(local.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		result, err := local.CallInternal(thread, args, named)
		if t, ok := result.(starlarktime.Time); ok {
			result = starlarktime.Time(time.Time(t).UTC())
		}
		return result, err
	})
	return &starlarkstruct.Module{Name: "time", Members: members}
}

func regexModule() *starlarkstruct.Module {
	compiled, _ := lru.New[string, *regexp.Regexp](keptPatterns) // which fails only without a size
	function := func(name string, texts int, run func(*regexp.Regexp, []string) (starlark.Value, error)) *starlark.Builtin {
		return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
			var given [3]string
			err := starlark.UnpackPositionalArgs(name, args, named, texts+1, []any{&given[0], &given[1], &given[2]}[:texts+1]...)
			pattern, known := compiled.Get(given[0])
			if err == nil && !known {
				if pattern, err = expression.CompileRegex(given[0]); err == nil {
					compiled.Add(given[0], pattern)
				}
			}
			if err != nil {
				return nil, err
			}
			return run(pattern, given[1:])
		})
	}
	return &starlarkstruct.Module{Name: "re", Members: starlark.StringDict{
		"search": function("search", 1, func(pattern *regexp.Regexp, texts []string) (starlark.Value, error) {
			if groups := pattern.FindStringSubmatch(texts[0]); groups != nil {
				return starlark.Tuple(stringsOf(groups)), nil
			}
			return starlark.None, nil
		}),
		"findall": function("findall", 1, func(pattern *regexp.Regexp, texts []string) (starlark.Value, error) {
			return starlark.NewList(stringsOf(pattern.FindAllString(texts[0], -1))), nil
		}),
		"sub": function("sub", 2, func(pattern *regexp.Regexp, texts []string) (starlark.Value, error) {
			replacement, err := expression.BracedReferences(pattern, texts[0])
			return starlark.String(pattern.ReplaceAllString(texts[1], replacement)), err
		}),
	}}
}

func stringsOf(texts []string) (values []starlark.Value) {
	for _, text := range texts {
		values = append(values, starlark.String(text))
	}
	return values
}
