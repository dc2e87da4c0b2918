package jolt

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// level is one step of a walk: a key that matched, and the input under it.
type level struct {
	key string
	// groups is what each star in the spec's key stood for.
	groups []string
	input  any
	// matches counts the children that have matched so far, which is what [#n] reads.
	matches int
	// length is that of an array before modify padded it.
	length int
}

func (r *run) up(levels int) *level { return &r.levels[len(r.levels)-1-levels] }
func (r *run) push(l level)         { r.levels = append(r.levels, l) }
func (r *run) pop()                 { r.levels = r.levels[:len(r.levels)-1] }

// scope is the levels that a place in a spec will have above it, as the number of groups of each.
type scope []int

// top is where Jolt starts: it walks its input as the one member of an object.
var top = scope{0, 0}

const topKey = "root"

func (r *run) start(input any) { r.levels = append(r.levels[:0], level{key: topKey, input: input}) }

func (s scope) with(groups int) scope { return append(slices.Clip(s), groups) }

func (s scope) check(written string, up, group int) {
	if up >= len(s) {
		refuse("%s looks further up than the top", written)
	} else if group > s[len(s)-1-up] {
		refuse("%s names a * that its key does not have", written)
	}
}

// keyKind is in the order in which keys that are not literal are tried.
type keyKind int

const (
	literalKey keyKind = iota
	ampersandKey
	manyStarsKey
	twoStarsKey
	oneStarKey
	anyKey
)

// key is a key of a spec that matches keys of the input.
type key struct {
	kind keyKind
	// text is what a literal matches, and for other kinds what orders them.
	text     string
	stars    int
	prefix   string
	suffix   string
	pattern  *regexp.Regexp
	template template
}

// starKey compiles a key that is split at its stars. Each stands for at least one character.
func starKey(parts []string) key {
	k := key{text: strings.Join(parts, "*"), stars: len(parts) - 1, prefix: parts[0], suffix: parts[len(parts)-1]}
	switch {
	case k.stars == 0:
	case k.text == "*":
		k.kind, k.stars = anyKey, 0
	case k.stars == 1:
		k.kind = oneStarKey
	default:
		if k.kind = manyStarsKey; k.stars == 2 {
			k.kind = twoStarsKey
		}
		quoted := make([]string, len(parts))
		for i, part := range parts {
			quoted[i] = regexp.QuoteMeta(part)
		}
		k.pattern = regexp.MustCompile(`(?s)^` + strings.Join(quoted, "(.+?)") + `$`)
	}
	return k
}

func (k *key) match(r *run, name string) (groups []string, ok bool) {
	switch k.kind {
	case literalKey:
		return nil, name == k.text
	case ampersandKey:
		return nil, name == k.template.text(r)
	case anyKey:
		return nil, true
	case oneStarKey:
		if len(name) > len(k.prefix)+len(k.suffix) && strings.HasPrefix(name, k.prefix) && strings.HasSuffix(name, k.suffix) {
			return []string{name[len(k.prefix) : len(name)-len(k.suffix)]}, true
		}
	default:
		if found := k.pattern.FindStringSubmatch(name); found != nil {
			return found[1:], true
		}
	}
	return nil, false
}

// cutUnescaped splits text at each separator that has no backslash before it, and removes the backslashes.
func cutUnescaped(text string, separator byte) (parts []string) {
	var part []byte
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			if i++; i < len(text) {
				part = append(part, text[i])
			}
		case separator:
			parts, part = append(parts, string(part)), nil
		default:
			part = append(part, text[i])
		}
	}
	return append(parts, string(part))
}

func unescaped(text string) string { return strings.Join(cutUnescaped(text, '*'), "*") }

// bare returns text without its escaped characters, which have no special meaning.
func bare(text string) string { return regexp.MustCompile(`(?s)\\.?`).ReplaceAllString(text, "") }

// eachKey calls compile for each key of a spec, and for each alternative in one such as "a|b".
func eachKey(spec *object, compile func(written string, value any)) {
	for _, m := range spec.all() {
		func() {
			defer within(strconv.Quote(m.key))
			for written := range strings.SplitSeq(m.key, "|") {
				compile(written, m.value)
			}
		}()
	}
}

// rule is a key of a spec with what is under it.
type rule struct {
	key
	// apply gets the level that the key made. Its input is absent if the input lacks the
	// key, or if that is no key but a scalar.
	apply func(r *run, matched level, present bool)
}

// rules are the keys of one object of a spec.
type rules struct {
	literals []rule
	byText   map[string]int
	others   []rule
	// inputOrder goes through the input, and gives each key to its literal or else to the
	// others. Without it all literals go first, and the others then see every key.
	inputOrder bool
	// evenAbsent applies a literal that the input lacks.
	evenAbsent bool
}

func (rs *rules) add(added rule) {
	same := func(other rule) bool { return other.kind == added.kind && other.text == added.text }
	if _, taken := rs.byText[added.text]; taken && added.kind == literalKey || slices.ContainsFunc(rs.others, same) {
		refuse("the key is there twice")
	}
	if added.kind != literalKey {
		rs.others = append(rs.others, added)
		slices.SortFunc(rs.others, func(a, b rule) int {
			return cmp.Or(int(a.kind-b.kind), len(b.text)-len(a.text), strings.Compare(a.text, b.text))
		})
		return
	}
	if rs.byText == nil {
		rs.byText = map[string]int{}
	}
	rs.byText[added.text] = len(rs.literals)
	rs.literals = append(rs.literals, added)
}

// walk applies the rules to what is inside the last level. A scalar is matched as if it were a key.
func (rs *rules) walk(r *run) {
	input, length := r.up(0).input, r.up(0).length
	if input == nil {
		return
	}
	if !rs.inputOrder {
		for _, literal := range rs.literals {
			if child, present, there := childOf(input, literal.text, length); there || rs.evenAbsent {
				literal.apply(r, level{key: literal.text, input: child}, present)
			}
		}
		if len(rs.others) == 0 {
			return
		}
	}
	switch input := input.(type) {
	case *object:
		for _, m := range input.all() {
			rs.offer(r, m.key, m.value, true)
		}
	case *array:
		for i, element := range input.all() {
			rs.offer(r, strconv.Itoa(i), element, element != nil || i < length)
		}
	default:
		rs.offer(r, textOf(input), nil, false)
	}
}

// childOf looks for a literal. An array's padding is there but not present, and so is a scalar that matches.
func childOf(input any, name string, length int) (child any, present, there bool) {
	switch input := input.(type) {
	case *object:
		child, present = input.get(name)
		return child, present, present
	case *array:
		if i, ok := indexIn(name); ok && i < len(input.all()) {
			return input.elements[i], input.elements[i] != nil || i < length, true
		}
		return nil, false, false
	}
	return nil, false, textOf(input) == name
}

func (rs *rules) offer(r *run, name string, child any, present bool) {
	if rs.inputOrder {
		if i, ok := rs.byText[name]; ok {
			rs.literals[i].apply(r, level{key: name, input: child}, present)
			return
		}
	}
	for i := range rs.others {
		if groups, ok := rs.others[i].match(r, name); ok {
			rs.others[i].apply(r, level{key: name, groups: groups, input: child}, present)
			return
		}
	}
}

func indexIn(text string) (int, bool) {
	if text == "" || text[0] > '9' {
		return 0, false
	}
	i, err := strconv.ParseInt(text, 10, 32)
	return int(i), err == nil && i >= 0
}

// reference is &(up,group), or the like with $ or #.
type reference struct{ up, group int }

func compileReference(written string, s scope) reference {
	found := regexp.MustCompile(`^[&$#](?:(\d{0,4})|\((\d{1,4})(?:,(\d{1,4}))?\))$`).FindStringSubmatch(written)
	if found == nil {
		refuse("%s is not a reference; write one as %[2]c, %[2]c1 or %[2]c(1,2), and put a backslash before the character itself",
			written, written[max(strings.IndexAny(written, "&$#"), 0)])
	}
	var ref reference
	ref.up, _ = strconv.Atoi(found[1] + found[2]) // what is left out is 0
	ref.group, _ = strconv.Atoi(found[3])
	s.check(written, ref.up, ref.group)
	return ref
}

func (ref reference) text(r *run) string {
	if ref.group == 0 {
		return r.up(ref.up).key
	}
	return r.up(ref.up).groups[ref.group-1]
}

// template is text with & references in it: a literal before each, and one at the end.
type template struct {
	literals   []string
	references []reference
}

func compileTemplate(written string, s scope) (t template) {
	parts := cutUnescaped(written, '&')
	t.literals = parts[:1:1]
	for _, part := range parts[1:] {
		rest := strings.TrimLeft(part, "0123456789(),")
		t.references = append(t.references, compileReference("&"+part[:len(part)-len(rest)], s))
		t.literals = append(t.literals, rest)
	}
	return t
}

func (t *template) text(r *run) string {
	text := t.literals[0]
	for i, ref := range t.references {
		text += ref.text(r) + t.literals[i+1]
	}
	return text
}

// String spells every reference in full.
func (t *template) String() string {
	text := t.literals[0]
	for i, ref := range t.references {
		text += fmt.Sprintf("&(%d,%d)%s", ref.up, ref.group, t.literals[i+1])
	}
	return text
}
