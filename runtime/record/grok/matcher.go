package grok

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/elastic/go-grok/patterns"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/suggest"
	"github.com/weir/weir/lang/value"
)

// maxExpansionBytes stops definitions that double at each level.
const maxExpansionBytes = 1 << 20

var (
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%\{(\w+)(?::([^:{}]+))?(?::(\w+))?\}`) })

	typeNames = map[string]string{"long": "int", "double": "float", "boolean": "bool"}
)

// groupPrefix starts the name of a group that a reference made; its field's position follows.
// A field's own name may have characters that a group's cannot.
const groupPrefix = "weir_field_"

type pattern struct {
	*regexp.Regexp
	// groups holds the groups of each field, as alternatives may fill the same one.
	groups map[int][]int
}

// matcher is the compiled patterns, and the fields of all of them.
type matcher struct {
	patterns []pattern
	fields   []value.Field
	types    schema.Map[value.Type]

	definitions map[string]string
	expanded    int
}

func compile(sources []string, definitions string) (*matcher, error) {
	if len(sources) == 0 {
		return nil, errors.New("it needs at least one pattern")
	}
	m := &matcher{definitions: map[string]string{}}
	for _, set := range []map[string]string{
		patterns.Default, patterns.AWS, patterns.Bind9, patterns.Bro, patterns.Exim, patterns.Firewalls, patterns.HAProxy,
		patterns.Httpd, patterns.Java, patterns.Junos, patterns.Maven, patterns.MCollective, patterns.MongoDB,
		patterns.PostgreSQL, patterns.Rails, patterns.Redis, patterns.Ruby, patterns.Squid, patterns.Syslog,
	} {
		maps.Copy(m.definitions, set)
	}
	for line := range strings.Lines(strings.TrimPrefix(definitions, "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			name := strings.Fields(line)[0]
			m.definitions[name] = strings.TrimSpace(line[len(name):])
		}
	}
	for _, source := range sources {
		if err := m.add(strings.TrimRight(source, "\r\n")); err != nil {
			return nil, fmt.Errorf("in the pattern %s: %w", value.Excerpt(source), err)
		}
	}
	m.definitions = nil
	if len(m.fields) == 0 {
		return nil, errors.New("no pattern makes a field; name one, as in %{WORD:name}")
	}
	return m, nil
}

func (m *matcher) add(source string) error {
	expanded, err := m.expand(source, nil)
	if err != nil {
		return err
	}
	tree, err := syntax.Parse(expanded, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("%s: %s", fault.Code, value.Excerpt(fault.Expr))
	}
	p := pattern{groups: map[int][]int{}}
	if p.Regexp, err = regexp.Compile(`^(?:` + withoutPlainGroups(tree).String() + `)$`); err != nil {
		return errors.New("it is too large")
	}
	for group, name := range p.SubexpNames()[1:] {
		position, err := strconv.Atoi(strings.TrimPrefix(name, groupPrefix))
		if err != nil || !strings.HasPrefix(name, groupPrefix) {
			position = m.position(name)
		}
		p.groups[position] = append(p.groups[position], group+1)
	}
	m.patterns = append(m.patterns, p)
	return nil
}

// withoutPlainGroups spares the matcher the many groups that make no field.
func withoutPlainGroups(tree *syntax.Regexp) *syntax.Regexp {
	for i, sub := range tree.Sub {
		tree.Sub[i] = withoutPlainGroups(sub)
	}
	if tree.Op == syntax.OpCapture && tree.Name == "" {
		return tree.Sub[0]
	}
	return tree
}

func (m *matcher) expand(source string, within []string) (expanded string, err error) {
	expanded = reference().ReplaceAllStringFunc(source, func(text string) (group string) {
		if err == nil {
			parts := reference().FindStringSubmatch(text)
			group, err = m.group(parts[1], parts[2], parts[3], within)
		}
		return group
	})
	return expanded, err
}

func (m *matcher) group(name, field, typeName string, within []string) (string, error) {
	definition, known := m.definitions[name]
	switch m.expanded += len(definition) + 1; {
	case !known:
		return "", fmt.Errorf("no pattern is named %s%s", name, nearest(name, slices.Sorted(maps.Keys(m.definitions))))
	case slices.Contains(within, name):
		return "", fmt.Errorf("%s refers to itself", name)
	case m.expanded > maxExpansionBytes:
		return "", fmt.Errorf("it expands past the limit of %d MiB", maxExpansionBytes>>20)
	}
	start := "(?:"
	if field != "" {
		start = "(?P<" + groupPrefix + strconv.Itoa(m.position(field)) + ">"
	}
	if typeName != "" {
		if err := m.declare(field, typeName); err != nil {
			return "", err
		}
	}
	inner, err := m.expand(definition, append(within, name))
	return start + inner + ")", err
}

func (m *matcher) declare(field, typeName string) error {
	if ours, ok := typeNames[typeName]; ok {
		typeName = ours
	}
	if types := value.DeclarableTypes(); !slices.Contains(types, typeName) {
		return fmt.Errorf("%s is not a type; use one of %s", typeName, strings.Join(types, ", "))
	}
	entry := schema.Entry[value.Type]{Key: field}
	err := entry.Value.UnmarshalText([]byte(typeName))
	m.types = append(m.types, entry)
	return err
}

// position adds a field unless it is there.
func (m *matcher) position(name string) int {
	at := slices.IndexFunc(m.fields, func(f value.Field) bool { return f.Name == name })
	if at < 0 {
		at, m.fields = len(m.fields), append(m.fields, value.Field{Name: name, Type: value.TypeString})
	}
	return at
}

func (m *matcher) checkFills(name string) error {
	var names []string
	for _, f := range m.fields {
		names = append(names, f.Name)
	}
	if slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("fields declares %q, which no pattern makes%s", name, nearest(name, names))
}

func nearest(name string, names []string) string {
	if near := suggest.Closest(name, names); near != "" {
		return fmt.Sprintf("; did you mean %s?", near)
	}
	return ""
}

// match returns nil if no pattern matches.
func (m *matcher) match(line []byte) (*pattern, []int) {
	for i := range m.patterns {
		if spans := m.patterns[i].FindSubmatchIndex(line); spans != nil {
			return &m.patterns[i], spans
		}
	}
	return nil, nil
}
