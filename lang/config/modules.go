package config

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/weir/weir/lang/graph"
)

// maxModuleDepth is how deep modules may be nested.
const maxModuleDepth = 32

func (c *compiler) moduleInstances(call *block, s *scope) evaluated {
	module := c.readModule(call, s)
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
func (c *compiler) readModule(call *block, s *scope) *body {
	arg := call.args["source"]
	if arg == nil || arg.Name == "" {
		return nil
	}
	source, isLiteral := evaluateText(arg.Expr, nil)
	at, dir := arg.Expr.Range(), path.Join(s.body.dir, source)
	switch {
	case !isLiteral:
		c.errorf(at, "Invalid module source", `source is literal text, such as "./modules/NAME".`)
	case strings.HasPrefix(source, "git::") || strings.HasPrefix(source, "std/"):
		c.notSupportedYet(at, "modules from Git or the standard library", `Copy the module into the project, and write "./PATH".`)
	case !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../"):
		c.errorf(at, "Invalid module source", `The source of a local module starts with "./" or "../".`)
	case checkInside(dir) != nil:
		c.errorf(at, "Invalid module source", "%s is outside the project. Move the module into the project's directory.", source)
	case dir == "." || slices.Contains(s.callers, dir):
		c.errorf(at, "Recursive module", "%s holds this block, directly or through other modules, so it would never end.", source)
	case len(s.callers) >= maxModuleDepth:
		c.errorf(at, "Modules nested too deeply", "This block is inside %d modules, which is the limit. Call some of them side by side.", maxModuleDepth)
	default:
		module, err := c.files.directory(dir, moduleLevel)
		if err != nil {
			c.errorf(at, "Cannot read the module", "%s: %v.", source, cause(err))
		}
		return module
	}
	return nil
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
