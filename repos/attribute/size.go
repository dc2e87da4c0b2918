package attribute

import "math"

// Exceeds reports whether the names and values take more than limit bytes.
func (s Set) Exceeds(limit int) bool {
	// Replaced values are in the weight too, so only a set that seems too large is counted.
	if s.top == nil || s.top.weight < math.MaxUint16 && int(s.top.weight)*weightBytes <= limit {
		return false
	}
	size := 0
	for name, value := range s.Map() {
		size += len(name) + len(value)
	}
	return size > limit
}
