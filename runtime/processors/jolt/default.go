package jolt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// defaulting is a key of the operation default, which fills in what is missing or null.
type defaulting struct {
	// names is nil for *. A single name is made if it is missing; alternatives are not.
	names []string
	// isArray says that the key ends in [], and its children are indexes.
	isArray  bool
	value    any
	children []defaulting
	isLeaf   bool
}

func compileDefault(spec *object) operation {
	forObject := defaulting{children: compileDefaults(spec, false)}
	forArray, arrayErr := func() (d defaulting, err error) {
		defer catch(&err)
		return defaulting{isArray: true, children: compileDefaults(spec, true)}, nil
	}()
	return func(r *run, input any) any {
		d := &forObject
		if _, isArray := input.(*array); isArray {
			if d = &forArray; arrayErr != nil {
				refuse(`default: the input is an array, and the spec is for an object; put it under "*"`)
			}
		}
		d.fill(r, &input)
		return input
	}
}

func compileDefaults(spec *object, inArray bool) (all []defaulting) {
	for _, m := range spec.all() {
		all = append(all, compileDefaulting(m, inArray))
	}
	// Single names first, then alternatives from the fewest, and * last.
	slices.SortStableFunc(all, func(a, b defaulting) int {
		if len(a.names) == 1 && len(b.names) == 1 {
			return 0
		}
		return cmp.Or(cmp.Compare(uint(len(a.names)-1), uint(len(b.names)-1)), strings.Compare(strings.Join(a.names, "|"), strings.Join(b.names, "|")))
	})
	return all
}

func compileDefaulting(m member, inArray bool) (d defaulting) {
	defer within(strconv.Quote(m.key))
	if m.key, d.isArray = strings.CutSuffix(m.key, "[]"); m.key != "*" {
		d.names = strings.Split(m.key, "|")
	}
	for _, name := range d.names {
		if _, isIndex := indexIn(name); inArray && !isIndex {
			refuse("a key inside [] must be an index or *")
		} else if strings.Contains(name, "*") {
			refuse("default takes * only by itself")
		}
	}
	if spec, ok := m.value.(*object); ok {
		d.children = compileDefaults(spec, d.isArray)
	} else {
		d.value, d.isLeaf = m.value, true
	}
	return d
}

func (d *defaulting) fill(r *run, place *any) {
	if *place == nil && d.isLeaf {
		*place = r.copyOf(d.value)
		return
	} else if *place == nil {
		*place = r.copyOf(newContainer(d.isArray))
	}
	for i := range d.children {
		if o, ok := (*place).(*object); ok && !d.isArray {
			d.children[i].fillObject(r, o)
		} else if a, ok := (*place).(*array); ok && d.isArray {
			d.children[i].fillArray(r, a)
		}
	}
}

func (d *defaulting) fillObject(r *run, o *object) {
	for _, name := range d.names {
		if len(d.names) == 1 || o.find(name) >= 0 {
			d.fill(r, o.slot(name))
		}
	}
	for i := 0; d.names == nil && i < len(o.all()); i++ {
		d.fill(r, &o.members[i].value)
	}
}

func (d *defaulting) fillArray(r *run, a *array) {
	for _, name := range d.names {
		if i, _ := indexIn(name); len(d.names) == 1 || i < len(a.all()) {
			d.fill(r, r.element(a, i))
		}
	}
	for i := 0; d.names == nil && i < len(a.all()); i++ {
		d.fill(r, &a.elements[i])
	}
}
