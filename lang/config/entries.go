package config

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weir/weir/lang/suggest"
)

// entries is an argument that gives values to declared names: values, parameters or inputs.
type entries struct {
	// byName holds an entry whose key is misspelt as unknown, under the name that was meant.
	byName    map[string]given
	known     bool // the keys are
	hasStrays bool
}

// missing returns those of names that are certain to have no entry.
func (e entries) missing(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, isSet := e.byName[name]
		return isSet || !e.known
	})
}

// readEntries evaluates an object whose keys must be among the sorted names.
func (c *compiler) readEntries(b *block, arg string, s *scope, noun string, names []string) entries {
	result := entries{byName: map[string]given{}, known: true}
	if b.args[arg] == nil {
		return result
	}
	object, at := c.evaluate(b.args[arg].Expr, s), b.at(arg)
	if !isMapping(object.value) {
		if hasValue(object.value) {
			c.errorf(at, "Wrong type of value", "%s takes an object, written as { name = ... }, but this is %s.", arg, describe(object.value))
		}
		result.known = object.value.IsNull()
		return result
	}
	items := object.value.AsValueMap()
	var strays hcl.Diagnostics
	for _, key := range sortedKeys(items) {
		part := object.layout.part(key)
		if _, declared := slices.BinarySearch(names, key); declared {
			result.byName[key] = given{evaluated{items[key], part}, part.within(at)}
			continue
		}
		// It may have been meant for a sensitive parameter.
		c.files.mask(part)
		strays = append(strays, newError(part.keyWithin(at), "Unknown "+noun, fmt.Sprintf("No %s %q is declared.%s", noun, key, suggest.Hint(key, names))))
		meant := suggest.Closest(key, names)
		if _, isSet := items[meant]; meant != "" && !isSet {
			result.byName[meant] = given{unknown, at}
		}
	}
	c.add(strays...)
	result.hasStrays = len(strays) > 0
	return result
}

// readValues evaluates an argument that gives values to parameters.
func (c *compiler) readValues(b *block, arg string, s *scope, declared map[string]*parameter) entries {
	values := c.readEntries(b, arg, s, parameterBlock, sortedKeys(declared))
	for _, name := range sortedKeys(values.byName) {
		values.byName[name] = c.converted(declared[name], values.byName[name])
	}
	return values
}
