package expression

import (
	"maps"
	"regexp"
	"slices"

	"github.com/expr-lang/expr/ast"
)

var leadingName = regexp.MustCompile(`^\w+`)

// otherNames maps names from expr, Terraform and NiFi that are too far off for didYouMean.
var otherNames = map[string]string{
	"length": "len", "toUpper": "upper", "toLower": "lower", "toNumber": "number", "toString": "string",
	"substring": "slice", "substr": "slice", "take": "slice", "hasPrefix": "starts_with", "hasSuffix": "ends_with",
	"uniq": "distinct", "unique": "distinct", "jsonencode": "to_json", "jsondecode": "from_json",
	"timezone": "in_zone", "toDate": "parse_timestamp", "format": "format_time", "avg": "mean",
	"base64": "to_base64", "urlEncode": "escape_url", "urlDecode": "unescape_url", "replaceAll": "regex_replace",
}

func (c *compilation) call(n *ast.CallNode) term {
	name, ok := n.Callee.(*ast.IdentifierNode)
	if !ok {
		return c.errorf(n.Location(), "Unknown function", "Values have no methods. Write f(value), or value | f().")
	}
	return c.callNamed(n, name.Value, n.Arguments)
}

// builtin lowers a call whose name expr knows. None of expr's own functions is used.
func (c *compilation) builtin(n *ast.BuiltinNode) term {
	// Take the name from the source, to undo respellLoops.
	n.Name = leadingName.FindString(c.source[c.offset(n.Location().From):])
	return c.callNamed(n, n.Name, n.Arguments)
}

func (c *compilation) callNamed(n ast.Node, name string, written []ast.Node) term {
	f := library()[name]
	switch {
	case f == nil:
		hint := didYouMean(name, slices.Sorted(maps.Keys(library())))
		if ours, ok := otherNames[name]; ok {
			hint = didYouMean(ours, []string{ours})
		}
		t := c.errorf(n.Location(), "Unknown function", "There is no function named %q.%s", shorten(name), hint)
		if _, takesPredicate := n.(*ast.BuiltinNode); !takesPredicate {
			c.lowerAll(written)
		}
		return t
	case len(written) < f.required || len(written) > len(f.parameters) && !f.repeats:
		return c.errorf(n.Location(), "Wrong number of arguments", "The function is %s, and this call gives it %d.", f.signature, len(written))
	case f.loop != nil:
		return c.loop(n, f, written)
	}
	return c.invoke(n, f, c.lowerAll(written))
}

// callSite is one call of a function. The arguments wait on a stack in the Env, since
// the VM would allocate a slice for them.
type callSite struct {
	function *function
	written  ast.Node
	slots    []slot
}

type slot struct {
	written ast.Node
	kind
	prepared any // a constant's value, which is then not passed at run time
}

func (c *compilation) invoke(n ast.Node, f *function, terms []term) term {
	site := &callSite{function: f, written: n, slots: make([]slot, len(terms))}
	fit := true
	for i, t := range terms {
		terms[i] = c.meter(t)
		site.slots[i] = slot{written: t.written, kind: f.parameters[min(i, len(f.parameters)-1)].kind}
		fit = c.fits(t, site.slots[i].types) && c.prepare(&site.slots[i], t) && fit
	}
	result := f.result
	if result == 0 {
		result = terms[0].types & f.parameters[0].types
	}
	switch {
	case !fit:
		return unknownTerm()
	case allConstant(terms) && !f.varies:
		return c.fold(n, result, func() any {
			for _, t := range terms {
				pushArgument(&c.env, t.value)
			}
			return site.call(&c.env)
		})
	}
	c.varies = c.varies || f.varies
	node := envNode()
	for i, t := range terms {
		if site.slots[i].prepared != nil {
			t = constantTerm(nil)
		}
		node = call2(pushArgument, node, t.node)
	}
	return term{node: call1(site.call, node), types: result}
}

// prepare compiles a constant pattern, zone or the like, and reports a bad one.
func (c *compilation) prepare(s *slot, t term) bool {
	if t.value == nil || s.prepare == nil {
		return true
	}
	prepared, err := s.prepare(t.value)
	if err != nil {
		c.alwaysFails(t.written, &failure{cause: err})
		return false
	}
	s.prepared = prepared
	return true
}

func pushArgument(e, v any) any {
	env := e.(*Env)
	env.arguments = append(env.arguments, v)
	return e
}

func (s *callSite) call(e any) any {
	env := e.(*Env)
	base := len(env.arguments) - len(s.slots)
	values := env.arguments[base:]
	env.arguments = env.arguments[:base]
	if s.function.passesNil && values[0] == nil {
		return nil
	}
	for i := range s.slots {
		v, err := s.slots[i].check(values[i])
		values[i] = must(s.written, v, err)
	}
	result, err := s.function.run(arguments{env, values})
	clear(values)
	env.charge(must(s.written, result, err))
	return result
}

func (s *slot) check(v any) (any, error) {
	switch {
	case s.prepared != nil:
		return s.prepared, nil
	case s.types != anyType && typeOf(v)&s.types == 0:
		return nil, wrongValue(s.written, v, s.types)
	case s.prepare != nil:
		return s.prepare(v)
	}
	return v, nil
}
