package config

import (
	"math/big"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

const (
	// cty's binary numbers hold about 150 digits. Rounding to fewer gives back the decimal
	// that was meant, so 0.1 + 0.2 is 0.3.
	decimalDigits = 100
	// maxBinaryExponent bounds the time that it takes to write a number out.
	maxBinaryExponent = 1 << 12
)

// unusable is a value that no property or expression can take; it says what it is.
type unusable string

// plain converts a value into what package schema reads: a run-time value with its keys
// in written order, in which Unknown, ServiceReference, Sensitive and unusable may stand.
func (e evaluated) plain() any {
	switch v := e.value; {
	case !v.IsKnown():
		return schema.Unknown{}
	case v.IsNull():
		return nil
	case v.Type() == cty.String:
		if holdsSecret(v.AsString()) {
			return sensitiveParts(v.AsString())
		}
		return v.AsString()
	case v.Type() == cty.Bool:
		return v.True()
	case v.Type() == cty.Number:
		return plainNumber(v.AsBigFloat())
	case v.Type() == serviceType:
		return *v.EncapsulatedValue().(*schema.ServiceReference)
	case isMapping(v):
		items, object := v.AsValueMap(), &value.Object{}
		for _, key := range e.layout.keyOrder(items) {
			if holdsSecret(key) {
				return unusable("an object with a secret in a key")
			}
			object.Add(key, evaluated{items[key], e.layout.part(key)}.plain())
		}
		return object
	case isSequence(v):
		list := []any{}
		for i, item := range v.AsValueSlice() {
			list = append(list, evaluated{item, e.layout.part(strconv.Itoa(i))}.plain())
		}
		return list
	}
	return unusable("a relationship")
}

func plainNumber(n *big.Float) any {
	if whole, accuracy := n.Int64(); accuracy == big.Exact {
		return int(whole)
	}
	if exponent := n.MantExp(nil); !n.IsInf() && max(exponent, -exponent) <= maxBinaryExponent {
		if number, err := value.ParseJSON(n.Text('g', decimalDigits)); err == nil {
			return number
		}
	}
	return unusable("a number out of range")
}

// leaves visits everything in a plain value that is neither a list nor an object.
func leaves(plain any, visit func(any)) {
	switch plain := plain.(type) {
	case *value.Object:
		leaves(plain.Values, visit)
	case []any:
		for _, item := range plain {
			leaves(item, visit)
		}
	default:
		visit(plain)
	}
}
