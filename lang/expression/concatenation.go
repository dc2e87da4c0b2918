package expression

import (
	"github.com/expr-lang/expr/ast"
)

// concatenation lowers a + b where the result is text. A chain of them appends to one
// buffer in the Env and allocates once; each step returns the Env for the next.
func concatenation(n *ast.BinaryNode, left, right term) term {
	open := left.open
	if open == nil {
		open = appendStep(n, call1(beginText, envNode()), left)
	}
	open = appendStep(n, open, right)
	return term{node: call1(endText, open), open: open, types: stringType}
}

func beginText(e any) any {
	env := e.(*Env)
	env.starts = append(env.starts, len(env.text))
	return e
}

func endText(e any) any {
	env := e.(*Env)
	last := len(env.starts) - 1
	start := env.starts[last]
	text := string(env.text[start:])
	env.text, env.starts = env.text[:start], env.starts[:last]
	return text
}

func (env *Env) appendText(text string) *Env {
	env.spend(len(text))
	env.text = append(env.text, text...)
	return env
}

func appendStep(n ast.Node, open ast.Node, part term) ast.Node {
	written := part.written
	if text, ok := part.value.(string); ok {
		return call1(func(env any) any { return env.(*Env).appendText(text) }, open)
	}
	if part.attribute != nil {
		name := *part.attribute
		return call1(func(env any) any {
			text, ok := flowFileIn(env).Attribute(name)
			if !ok {
				panic(&failure{n, missing(written)})
			}
			return env.(*Env).appendText(text)
		}, open)
	}
	return call2(func(env, v any) any {
		text, ok := v.(string)
		if !ok {
			panic(&failure{n, wrongValue(written, v, stringType)})
		}
		return env.(*Env).appendText(text)
	}, open, part.node)
}
