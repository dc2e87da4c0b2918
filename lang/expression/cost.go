package expression

import (
	"fmt"

	"github.com/weir/weir/lang/value"
)

const (
	maxSourceBytes = 64 << 10
	maxNodes       = 10_000

	// maxCost bounds one evaluation, in bytes handled. Straight-line code does work in
	// proportion to its input, so only what can multiply it is charged: the results of
	// functions, and operands inside loops and after let.
	maxCost = 256 << 20
	// valueCost is what any value counts for, on top of its text or items.
	valueCost = 16
	// loopCost covers the scope that the VM keeps for each loop that it starts.
	loopCost = 256
	// decimalCost stands for a decimal's digits, which are bounded.
	decimalCost = 64
)

var errTooCostly = fmt.Errorf("the expression handles more than %d MiB of values, the limit for one evaluation", maxCost>>20)

// afford reports an error unless count more things of that size would be within the limit.
func (env *Env) afford(count, size int) error {
	if size > 0 && count > (maxCost-env.spent)/size {
		return errTooCostly
	}
	return nil
}

// count adds a value in depth, so a list that holds another twice pays for it twice.
func (env *Env) count(v any) {
	if env.spent += valueCost; env.spent > maxCost {
		return
	}
	switch v := v.(type) {
	case string:
		env.spent += len(v)
	case []byte:
		env.spent += len(v)
	case value.Decimal:
		env.spent += decimalCost
	case []any:
		for _, item := range v {
			env.count(item)
		}
	case *value.Object:
		for i, key := range v.Keys {
			env.spent += len(key)
			env.count(v.Values[i])
		}
	}
}

// spend stops the evaluation once it has cost too much.
func (env *Env) spend(cost int) {
	if env.spent += cost; env.spent > maxCost {
		panic(&failure{cause: errTooCostly})
	}
}

func (env *Env) charge(v any) {
	env.count(v)
	env.spend(0)
}

func charged(env, v any) any {
	env.(*Env).charge(v)
	return v
}

// meter charges for t each time that it is evaluated, if that can be many times.
func (c *compilation) meter(t term) term {
	if c.metered == 0 {
		return t
	}
	if t.constant {
		c.env.count(t.value) // folding has the same limit
	}
	t.node, t.attribute, t.field, t.open = call2(charged, envNode(), t.node), nil, nil, nil
	return t
}
