package xml

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/model"
)

const (
	// maxParts bounds the memory of one record.
	maxParts = 1 << 20
	// An index finds a name faster than a scan does only among this many.
	manyNames = 32
	// nilAttribute marks a nil in a list, as XML Schema does.
	nilAttribute = `xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"`
)

// element is a part of a record: an element, an attribute, or the text beside them.
type element struct {
	name     string
	text     []byte
	isNil    bool
	isMarkup bool
	// parts holds the first of each name, and repeats the later ones of this element's name.
	parts, repeats []*element
	index          map[string]*element
}

func (e *element) find(name string) *element {
	if e.index != nil {
		return e.index[name]
	}
	if at := slices.IndexFunc(e.parts, func(part *element) bool { return part.name == name }); at >= 0 {
		return e.parts[at]
	}
	return nil
}

// tree builds the elements of one record, and types them.
type tree struct {
	*format
	// elements is reused from record to record, of which this one has used some.
	elements []*element
	used     int
	// problem fails the record.
	problem error
}

func (t *tree) reset() { t.used, t.problem = 0, nil }

func (t *tree) note(err error) {
	if t.problem == nil {
		t.problem = err
	}
}

func (t *tree) newElement(name string, isMarkup bool) *element {
	if t.used == len(t.elements) {
		t.elements = append(t.elements, &element{})
	}
	e := t.elements[t.used]
	t.used++
	*e = element{name: name, isMarkup: isMarkup, text: e.text[:0], parts: e.parts[:0], repeats: e.repeats[:0]}
	return e
}

func (t *tree) add(parent, part *element) {
	first := parent.find(part.name)
	switch {
	case first != nil && first.isMarkup && part.isMarkup:
		first.repeats = append(first.repeats, part)
	case first != nil:
		t.note(fmt.Errorf("in <%.60s>, the name %s stands for more than one of an attribute, an element and the text; set attribute_prefix or text_field",
			parent.name, value.Excerpt(part.name)))
	default:
		if parent.parts = append(parent.parts, part); len(parent.parts) == manyNames {
			parent.index = map[string]*element{}
			for _, each := range parent.parts {
				parent.index[each.name] = each
			}
		} else if parent.index != nil {
			parent.index[part.name] = part
		}
	}
}

func (t *tree) begin(start xml.StartElement) *element {
	e := t.newElement(start.Name.Local, true)
	for _, attribute := range start.Attr {
		switch name := attribute.Name; {
		case name.Space == "xmlns" || name == xml.Name{Local: "xmlns"}:
		case name.Space != "" && name.Local == "nil":
			e.isNil = attribute.Value == "true" || attribute.Value == "1"
		default:
			part := t.newElement(t.config.AttributePrefix+name.Local, false)
			part.text = append(part.text, attribute.Value...)
			t.add(e, part)
		}
	}
	return e
}

// fill reads the rest of an element that has begun.
func (t *tree) fill(e *element, s *scanner) error {
	// meant says that there is text which is not mere indentation.
	for meant := false; ; {
		before := len(s.source())
		token, err := s.token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.CharData:
			e.text = append(e.text, token...)
			meant = meant || !isIndentation(s.source()[before:])
		case xml.StartElement:
			if t.used+len(token.Attr) >= maxParts {
				return s.fault("the record is past the limit of %d elements and attributes; set record to the name of smaller ones", maxParts)
			}
			child := t.begin(token)
			if err := t.fill(child, s); err != nil {
				return err
			}
			t.add(e, child)
		case xml.EndElement:
			if !meant {
				e.text = e.text[:0]
			} else if len(e.parts) > 0 {
				t.keepText(e)
			}
			return nil
		}
	}
}

func isIndentation(source []byte) bool {
	return len(bytes.TrimLeft(source, " \t\r\n")) == 0 && bytes.ContainsAny(source, "\r\n")
}

// keepText makes the text of an object one of its parts.
func (t *tree) keepText(e *element) {
	text := bytes.Trim(e.text, " \t\r\n")
	if !slices.ContainsFunc(e.parts, func(part *element) bool { return part.isMarkup }) {
		text = e.text // without children, none of the space is indentation
	}
	if len(text) > 0 {
		part := t.newElement(t.config.TextField, false)
		part.text = append(part.text, text...)
		t.add(e, part)
	}
	e.text = e.text[:0]
}

// addEmptyLists gives an object the lists that its schema requires, as XML shows no trace of an empty one.
func (t *tree) addEmptyLists(e *element, of *model.Type) {
	for i := 0; of != nil && i < len(of.Fields); i++ {
		if f := &of.Fields[i]; f.Type.Kind == model.List && e.find(f.Name) == nil {
			t.add(e, t.newElement(f.Name, false))
		}
	}
}

// cell returns a part with its repeats. Its text is appended to dst.
func (t *tree) cell(dst []byte, part *element, of *model.Type) ([]byte, value.Type) {
	isList := of != nil && of.Kind == model.List
	if !isList && len(part.repeats) == 0 && (!part.isMarkup || !slices.Contains(t.config.Lists, part.name)) {
		return t.single(dst, part, of)
	}
	var item *model.Type
	if isList {
		item, _ = of.Item.WithoutNull()
	}
	if dst = append(dst, '['); part.isMarkup || len(part.text) > 0 {
		dst = t.appendItem(dst, part, item)
	}
	for _, repeat := range part.repeats {
		dst = t.appendItem(dst, repeat, item)
	}
	return model.Close(dst, ']'), value.TypeList
}

func (t *tree) appendItem(dst []byte, e *element, of *model.Type) []byte {
	out, kind := t.single(dst, e, of)
	return asJSON(out, len(dst), kind)
}

// asJSON turns the cell at the end of dst into JSON, and adds a comma.
func asJSON(dst []byte, start int, kind value.Type) []byte {
	if kind != value.TypeList && kind != value.TypeObject {
		end := len(dst)
		dst = record.Cell{Type: kind, Text: dst[start:end]}.AppendJSON(dst)
		dst = append(dst[:start], dst[end:]...)
	}
	return append(dst, ',')
}

func (t *tree) single(dst []byte, e *element, of *model.Type) ([]byte, value.Type) {
	wanted := value.Any
	if of != nil {
		wanted = of.CellType()
	}
	switch {
	case e.isNil && len(e.parts) == 0:
		return dst, value.Any
	case len(e.parts) > 0 || wanted == value.TypeObject:
		t.keepText(e)
		t.addEmptyLists(e, of)
		dst = append(dst, '{')
		for _, part := range e.parts {
			dst = model.AppendKey(dst, []byte(part.name))
			out, kind := t.cell(dst, part, of.Member(part.name))
			dst = asJSON(out, len(dst), kind)
		}
		return model.Close(dst, '}'), value.TypeObject
	case wanted == value.Any || wanted == value.TypeString:
		return append(dst, e.text...), value.TypeString
	case len(bytes.TrimSpace(e.text)) == 0:
		return dst, value.Any
	}
	v, err := t.rules.Spelling.Parse(wanted, string(e.text))
	out, textErr := value.AppendText(dst, v)
	if err = cmp.Or(err, textErr); err != nil {
		t.note(model.InField(e.name, err))
		return dst, value.Any
	}
	return out, wanted
}
