package value

import "slices"

// Object is a JSON object that keeps the order of its keys.
// It is not changed once an expression or a record can see it.
type Object struct {
	Keys   []string
	Values []any
}

// Get returns the value under key.
func (o *Object) Get(key string) (any, bool) {
	if i := slices.Index(o.Keys, key); i >= 0 {
		return o.Values[i], true
	}
	return nil, false
}

// Add appends a key that the object does not hold yet.
func (o *Object) Add(key string, v any) {
	o.Keys = append(o.Keys, key)
	o.Values = append(o.Values, v)
}
