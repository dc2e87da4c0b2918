package attribute

// Exceeds reports whether the names and values take more than limit bytes.
func (s Set) Exceeds(limit int) bool {
	size := 0
	for c := s.top; c != nil; c = c.below {
		size += len(c.name) + len(c.value)
	}
	if size <= limit { // even with the values that were replaced
		return false
	}
	size = 0
	for name, value := range s.Map() {
		size += len(name) + len(value)
	}
	return size > limit
}
