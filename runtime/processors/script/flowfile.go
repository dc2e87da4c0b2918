package script

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
)

var errRecords = errors.New("the FlowFile holds records; set a writer to see them as bytes, or define transform_record")

// flowFile is the argument of transform. It reads the attributes and the content only if the code does.
type flowFile struct {
	file    *component.FlowFile
	maxSize int64

	attributes       *starlark.Dict
	content          string
	isRead, replaced bool
}

func (f *flowFile) String() string      { return "flowfile(" + f.file.Identifier() + ")" }
func (*flowFile) Type() string          { return "flowfile" }
func (*flowFile) Freeze()               {}
func (*flowFile) Truth() starlark.Bool  { return true }
func (*flowFile) Hash() (uint32, error) { return 0, errors.New("unhashable type: flowfile") }
func (*flowFile) AttrNames() []string   { return []string{"attributes", "content", "id", "size", "text"} }

func (f *flowFile) Attr(name string) (starlark.Value, error) {
	switch name {
	case "id":
		return starlark.String(f.file.Identifier()), nil
	case "size":
		return starlark.MakeInt64(f.file.Size()), nil
	case "attributes":
		if f.attributes == nil {
			f.attributes = dictOf(f.file.Attrs)
		}
		return f.attributes, nil
	case "content":
		err := f.read()
		return starlark.Bytes(f.content), err
	case "text":
		err := f.read()
		if err == nil && !utf8.ValidString(f.content) {
			err = errors.New("the content is not UTF-8; use convert_encoding first, or read flowfile.content")
		}
		return starlark.String(strings.TrimPrefix(f.content, "\ufeff")), err
	}
	return nil, nil
}

func dictOf(attrs component.Attrs) *starlark.Dict {
	dict := new(starlark.Dict)
	for name, text := range attrs.All() {
		_ = dict.SetKey(starlark.String(name), starlark.String(text)) // a new dict takes any text
	}
	return dict
}

func (f *flowFile) read() error {
	switch {
	case f.isRead:
		return nil
	case f.file.Content.IsRecords():
		return errRecords
	case f.file.Size() > f.maxSize:
		return fmt.Errorf("the content has %d bytes, which is more than max_size", f.file.Size())
	}
	data := make([]byte, f.file.Size())
	_, err := io.ReadFull(f.file.Content.Open(), data)
	f.content, f.isRead = string(data), err == nil
	return err
}

func (f *flowFile) SetField(name string, v starlark.Value) error {
	if dict, ok := v.(*starlark.Dict); ok && name == "attributes" {
		f.attributes = dict
		return nil
	} else if name != "text" && name != "content" {
		return fmt.Errorf("flowfile.%s cannot be set to a %s", name, v.Type())
	} else if f.file.Content.IsRecords() {
		return errRecords
	}
	switch v := v.(type) {
	case starlark.String:
		f.content = string(v)
	case starlark.Bytes:
		f.content = string(v)
	default:
		return fmt.Errorf("flowfile.%s takes a string or bytes, not a %s; json.encode makes a string of it", name, v.Type())
	}
	f.isRead, f.replaced = true, true
	return nil
}

func (f *flowFile) send(s component.StepSession, route string) error {
	attrs := f.file.Attrs
	if f.attributes != nil {
		texts := make(map[string]string, f.attributes.Len())
		for key, v := range f.attributes.Entries() {
			name, isText := key.(starlark.String)
			if !isText {
				return fmt.Errorf("the name of an attribute is a string, not a %s", key.Type())
			} else if v == starlark.None {
				continue
			}
			plain, err := new(converter).fromStarlark(v, nil, 0)
			if err == nil {
				texts[string(name)], err = value.Text(plain)
			}
			if err != nil {
				return fmt.Errorf("attribute %s: %w", name, err)
			}
		}
		var err error
		if attrs, err = component.ReplaceAttributes(attrs, texts); err != nil {
			return err
		}
	}
	if f.replaced {
		s.Replace(route, attrs, component.Bytes([]byte(f.content)))
	} else {
		s.Send(route, attrs)
	}
	return nil
}
