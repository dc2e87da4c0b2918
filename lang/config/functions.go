package config

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// structuralFunctions move values about without looking into text, so secrets may pass through them.
var structuralFunctions = map[string]function.Function{
	"can": tryfunc.CanFunc, "chunklist": stdlib.ChunklistFunc, "coalescelist": stdlib.CoalesceListFunc,
	"concat": stdlib.ConcatFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
	"keys": stdlib.KeysFunc, "merge": stdlib.MergeFunc, "one": oneFunction, "reverse": stdlib.ReverseListFunc,
	"slice": stdlib.SliceFunc, "try": tryfunc.TryFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,
	"coalesce": coalesceFunction,
	"tolist":   stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
	"tomap":    stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	"lookup":   refusingSecrets(stdlib.LookupFunc, func(args []cty.Value) bool { return containsSecret(args[1]) }),
	"length": refusingSecrets(lengthFunction, func(args []cty.Value) bool {
		return args[0].Type() == cty.String && containsSecret(args[0])
	}),
}

var inspectingFunctions = map[string]function.Function{
	"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc,
	"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc,
	"signum": stdlib.SignumFunc, "sum": foldFunction(cty.Zero, cty.Value.Add),

	"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc,
	"indent": stdlib.IndentFunc, "join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc,
	"regexall": stdlib.RegexAllFunc, "replace": replaceFunction, "split": stdlib.SplitFunc,
	"strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
	"trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc,
	"upper": stdlib.UpperFunc, "startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix),
	"strcontains": textTest(strings.Contains), "basename": textMapping(path.Base), "dirname": textMapping(path.Dir),

	"alltrue": foldFunction(cty.True, cty.Value.And), "anytrue": foldFunction(cty.False, cty.Value.Or),
	"compact": stdlib.CompactFunc, "contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc,
	"index": indexFunction, "range": stdlib.RangeFunc, "setintersection": stdlib.SetIntersectionFunc,
	"setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
	"sort": stdlib.SortFunc,

	"base64decode": base64DecodeFunction, "csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc,
	"jsonencode": stdlib.JSONEncodeFunc, "yamldecode": yaml.YAMLDecodeFunc, "yamlencode": yaml.YAMLEncodeFunc,
	"base64encode": textMapping(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
	"urlencode":    textMapping(url.QueryEscape),
	"md5":          digestFunction(md5.New), "sha1": digestFunction(sha1.New),
	"sha256": digestFunction(sha256.New), "sha512": digestFunction(sha512.New),

	"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,

	"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number),
	"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)), "tostring": stdlib.MakeToFunc(cty.String),

	"secret": secretFunction,
}

// functions returns what HCL can call: Terraform's pure functions, secret, and those that
// read files.
func functions(files *projectFiles) map[string]function.Function {
	all := maps.Clone(inspectingFunctions)
	all["file"] = textFunction(cty.String, func(args ...string) (cty.Value, error) {
		if err := checkInside(args[0]); err != nil {
			return cty.NilVal, err
		}
		saved, err := files.readFile(path.Clean(args[0]))
		if err != nil {
			return cty.NilVal, fmt.Errorf("%s: %w", files.shownPath(args[0]), cause(err))
		}
		if bytes.HasPrefix(saved, []byte("version https://git-lfs.github.com/spec/")) {
			return cty.NilVal, fmt.Errorf("%s is a Git LFS pointer, and weir does not fetch from LFS; commit the file itself", files.shownPath(args[0]))
		}
		return validText(withoutBOM(saved), files.shownPath(args[0]))
	}, "path")
	all["fileexists"] = textFunction(cty.Bool, func(args ...string) (cty.Value, error) {
		if err := checkInside(args[0]); err != nil {
			return cty.NilVal, err
		}
		return cty.BoolVal(files.isFile(path.Clean(args[0]))), nil
	}, "path")
	for name, f := range all {
		all[name] = refusingSecrets(f, func(args []cty.Value) bool { return slices.ContainsFunc(args, containsSecret) })
	}
	maps.Copy(all, structuralFunctions)
	return all
}

func checkInside(name string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a path inside the project", name)
	}
	return nil
}

func validText(data []byte, what string) (cty.Value, error) {
	if !utf8.Valid(data) {
		return cty.NilVal, fmt.Errorf("%s is not UTF-8 text", what)
	}
	return cty.StringVal(string(data)), nil
}

// textFunction makes a function whose parameters are all strings.
func textFunction(result cty.Type, call func(args ...string) (cty.Value, error), params ...string) function.Function {
	spec := &function.Spec{
		Type: function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			texts := make([]string, len(args))
			for i, arg := range args {
				texts[i] = arg.AsString()
			}
			return call(texts...)
		},
	}
	for _, name := range params {
		spec.Params = append(spec.Params, function.Parameter{Name: name, Type: cty.String})
	}
	return function.New(spec)
}

func textMapping(change func(string) string) function.Function {
	return textFunction(cty.String, func(args ...string) (cty.Value, error) { return cty.StringVal(change(args[0])), nil }, "text")
}

func textTest(holds func(text, part string) bool) function.Function {
	return textFunction(cty.Bool, func(args ...string) (cty.Value, error) { return cty.BoolVal(holds(args[0], args[1])), nil }, "text", "part")
}

func digestFunction(newHash func() hash.Hash) function.Function {
	return textMapping(func(text string) string {
		h := newHash()
		h.Write([]byte(text))
		return hex.EncodeToString(h.Sum(nil))
	})
}

var base64DecodeFunction = textFunction(cty.String, func(args ...string) (cty.Value, error) {
	data, err := base64.StdEncoding.DecodeString(args[0])
	if err != nil {
		return cty.NilVal, err
	}
	return validText(data, "the result")
}, "text")

// replaceFunction takes a pattern between slashes as a regular expression.
var replaceFunction = textFunction(cty.String, func(args ...string) (cty.Value, error) {
	text, old, replacement := cty.StringVal(args[0]), args[1], cty.StringVal(args[2])
	if len(old) > 1 && strings.HasPrefix(old, "/") && strings.HasSuffix(old, "/") {
		return stdlib.RegexReplace(text, cty.StringVal(old[1:len(old)-1]), replacement)
	}
	return stdlib.Replace(text, cty.StringVal(old), replacement)
}, "text", "old", "new")

// valueFunction makes a function whose parameters take any type. It is called with wholly known values.
func valueFunction(call func(args ...cty.Value) (cty.Value, error), params ...string) function.Function {
	spec := &function.Spec{
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !cty.TupleVal(args).IsWhollyKnown() {
				return cty.DynamicVal, nil
			}
			return call(args...)
		},
	}
	for _, name := range params {
		spec.Params = append(spec.Params, function.Parameter{Name: name, Type: cty.DynamicPseudoType})
	}
	if len(params) == 0 {
		spec.VarParam = &function.Parameter{Name: "values", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}
	}
	return function.New(spec)
}

var lengthFunction = valueFunction(func(args ...cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case v.Type() == cty.String:
		return stdlib.Strlen(v)
	case v.CanIterateElements():
		return cty.NumberIntVal(int64(v.LengthInt())), nil
	}
	return cty.NilVal, errors.New("only text, lists, sets, maps and objects have a length")
}, "value")

var coalesceFunction = valueFunction(func(args ...cty.Value) (cty.Value, error) {
	for _, arg := range args {
		if !arg.IsNull() && !arg.RawEquals(cty.StringVal("")) {
			return arg, nil
		}
	}
	return cty.NilVal, errors.New("every argument is null or empty")
})

var indexFunction = valueFunction(func(args ...cty.Value) (cty.Value, error) {
	if isSequence(args[0]) {
		if i := slices.IndexFunc(args[0].AsValueSlice(), args[1].RawEquals); i >= 0 {
			return cty.NumberIntVal(int64(i)), nil
		}
	}
	return cty.NilVal, errors.New("the first argument is not a list that holds the second")
}, "list", "value")

var oneFunction = valueFunction(func(args ...cty.Value) (cty.Value, error) {
	if !isSequence(args[0]) || args[0].LengthInt() > 1 {
		return cty.NilVal, errors.New("the argument is not a list or set with at most one item")
	}
	return append(args[0].AsValueSlice(), cty.NullVal(cty.DynamicPseudoType))[0], nil
}, "list")

func foldFunction(start cty.Value, combine func(a, b cty.Value) cty.Value) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "list", Type: cty.List(start.Type())}},
		Type:   function.StaticReturnType(start.Type()),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			result := start
			for _, item := range args[0].Elements() {
				if item.IsNull() {
					return cty.NilVal, errors.New("the list holds a null")
				}
				result = combine(result, item)
			}
			return result, nil
		},
	})
}
