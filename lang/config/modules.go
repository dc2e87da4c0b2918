package config

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/source"
)

// maxModuleDepth is how deep modules may be nested.
const maxModuleDepth = 32

func (c *compiler) moduleInstances(call *block, s *scope) evaluated {
	module := c.files.readModule(call, s.body.dir, s.callers)
	if module == nil {
		s.doubtArgument(call, "inputs")
		return unknown
	}
	return c.instances(call, s, func(call *block, address graph.Address, caller *scope) cty.Value {
		inner := c.newBody(nil, address, module)
		inner.callers = append(slices.Clone(caller.callers), module.dir)
		c.passParameters(call, caller, inner)
		c.passInputs(call, caller, inner)

		outputs := &outlets{kind: outputPorts, owner: moduleScope + "." + call.name, block: call, home: caller}
		outputs.drop = c.readSettings(moduleSpec, call, caller)
		for _, b := range module.all(outputBlock) {
			outputs.ports = append(outputs.ports, &port{name: b.name, feed: func() feed { return c.readFrom(b, inner) }})
		}
		c.outlets = append(c.outlets, outputs)
		return outputs.value()
	})
}

// readModule returns the body that a module block's source names, or nil after a fault.
// from is the directory of the block, and callers are those of the modules around it.
func (f *projectFiles) readModule(call *block, from string, callers []string) *body {
	arg := call.args["source"]
	if arg == nil || arg.Name == "" {
		return nil
	}
	text, isLiteral := evaluateText(arg.Expr, nil)
	at, report := arg.Expr.Range(), f.sourceProblems.errorf
	if !isLiteral {
		report(at, "Invalid module source", `source is literal text, such as "./modules/NAME".`)
		return nil
	}
	dir, shown := f.moduleDir(text, from, at), source.Redact(text)
	switch {
	case dir == "":
	case dir == "." || slices.Contains(callers, dir):
		report(at, "Recursive module", "%s holds this block, directly or through other modules, so it would never end.", shown)
	case len(callers) >= maxModuleDepth:
		report(at, "Modules nested too deeply", "This block is inside %d modules, which is the limit. Call some of them side by side.", maxModuleDepth)
	default:
		module, err := f.directory(dir, moduleLevel)
		if err != nil {
			report(at, "Cannot read the module", "%s: %v.", shown, cause(err))
		}
		return module
	}
	return nil
}

// moduleDir returns the directory that a source names, or "" after a fault.
func (f *projectFiles) moduleDir(text, from string, at hcl.Range) string {
	dir, report := path.Join(from, text), f.sourceProblems.errorf
	callerLibrary, _ := splitLibrary(from)
	switch moduleLibrary, _ := splitLibrary(dir); {
	case strings.HasPrefix(text, source.GitPrefix):
		return f.gitModule(text, at)
	case strings.HasPrefix(text, stdPrefix):
		return f.stdModule(text, at)
	case !strings.HasPrefix(text, "./") && !strings.HasPrefix(text, "../"):
		report(at, "Invalid module source", `A source is "./PATH" or "../PATH" in the project, "std/NAME", or "git::URL//DIR?ref=REF".`)
	case callerLibrary != "" && moduleLibrary != callerLibrary:
		report(at, "Invalid module source", "%s is outside the repository that this module comes from.", text)
	case checkInside(dir) != nil || moduleLibrary != callerLibrary:
		report(at, "Invalid module source", "%s is outside the project. Move the module into the project's directory.", text)
	default:
		return dir
	}
	return ""
}

func (c *compiler) passParameters(call *block, caller, inner *scope) {
	parameters := c.readParameters(inner)
	// The values wait until they are read, as they may use a local that names the module's outputs.
	passed := sync.OnceValue(func() entries {
		values := c.readValues(call, "parameters", caller, parameters)
		missing := slices.DeleteFunc(values.missing(sortedKeys(parameters)), func(name string) bool { return parameters[name].fallback != nil })
		if len(missing) > 0 {
			c.errorf(call.header, "Missing parameter value", "The module needs a value for %s. Set it in parameters = { ... }.", strings.Join(missing, " and "))
		}
		return values
	})
	c.deferred = append(c.deferred, func() { passed() })
	for name, p := range parameters {
		inner.define(paramScope, name, func() evaluated {
			g, isSet := passed().byName[name]
			if passed().known && p.fallback != nil && (!isSet || g.value.IsNull()) {
				g = *p.fallback
			} else if !isSet {
				return unknown
			}
			return c.accepted(p, g, inner)
		})
	}
}

func (c *compiler) passInputs(call *block, caller, inner *scope) {
	names := inner.body.names(inputBlock)
	passed := sync.OnceValue(func() entries {
		inputs := c.readEntries(call, "inputs", caller, inputBlock, names)
		if missing := inputs.missing(names); len(missing) > 0 {
			c.errorf(call.header, "Missing input", "Nothing feeds input.%s of the module. Set it in inputs = { NAME = [...] }; [] leaves it idle.",
				strings.Join(missing, " or input."))
		}
		if !inputs.known || inputs.hasStrays {
			caller.doubtArgument(call, "inputs")
		}
		return inputs
	})
	c.deferred = append(c.deferred, func() { passed() })
	for _, b := range inner.body.all(inputBlock) {
		input := &port{name: b.name, feed: func() feed {
			g, isSet := passed().byName[b.name]
			if !isSet {
				return feed{faulty: true}
			}
			return c.feedOf(g, call.args["inputs"].Expr, caller)
		}}
		inner.set(inputScope, b.name, evaluated{value: cty.CapsuleVal(portType, input)})
		c.outlets = append(c.outlets, &outlets{kind: inputPorts, owner: inputScope, block: b, home: inner, ports: []*port{input}})
	}
}
