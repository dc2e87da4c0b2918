package plan

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/lang/value"
)

// diffSettings pairs settings by name. A default that only one side has is left out.
func diffSettings(old, next []setting) (edits []Edit) {
	unpaired := make(map[string]setting, len(old))
	for _, s := range old {
		unpaired[s.name] = s
	}
	for _, s := range next {
		if was, paired := unpaired[s.name]; paired || !s.isDefault {
			edits = append(edits, diffSetting(s.name, was, s)...)
		}
		delete(unpaired, s.name)
	}
	for _, s := range old {
		if _, gone := unpaired[s.name]; gone && !s.isDefault {
			edits = append(edits, diffSetting(s.name, s, setting{})...)
		}
	}
	return edits
}

func diffSetting(name string, old, next setting) []Edit {
	// A name may be sensitive for one type and plain for another.
	template := Edit{
		Name:      name,
		Sensitive: old.form == schema.FormSecret || next.form == schema.FormSecret,
		Reference: old.form == schema.FormService || next.form == schema.FormService,
	}
	oldMap, oldFits := old.asMap()
	nextMap, nextFits := next.asMap()
	if oldFits && nextFits && len(oldMap.Keys)+len(nextMap.Keys) > 0 {
		return diffMaps(template, oldMap, nextMap)
	}
	return appendEdit(nil, template, old.value, next.value)
}

func (s setting) asMap() (*value.Object, bool) {
	if s.value == nil {
		return &value.Object{}, true
	}
	object, ok := s.value.(*value.Object)
	return object, ok && s.isMap
}

func diffMaps(template Edit, old, next *value.Object) (edits []Edit) {
	oldValues, nextValues := valuesByKey(old), valuesByKey(next)
	var oldOrder, nextOrder []any
	for _, key := range old.Keys {
		if template.Key = &key; nextValues[key] == nil {
			edits = appendEdit(edits, template, oldValues[key], nil)
		} else {
			oldOrder = append(oldOrder, key)
		}
	}
	for _, key := range next.Keys {
		template.Key = &key
		edits = appendEdit(edits, template, oldValues[key], nextValues[key])
		if oldValues[key] != nil {
			nextOrder = append(nextOrder, key)
		}
	}
	if !slices.Equal(oldOrder, nextOrder) {
		edits = append(edits, Edit{Name: template.Name, Action: Reorder, Old: encode(oldOrder), New: encode(nextOrder)})
	}
	return edits
}

func valuesByKey(object *value.Object) map[string]any {
	values := make(map[string]any, len(object.Keys))
	for i, key := range object.Keys {
		values[key] = orNull(object.Values[i])
	}
	return values
}

// appendEdit compares the real values, and only then hides them.
func appendEdit(edits []Edit, edit Edit, old, next any) []Edit {
	edit.Old, edit.New = encodeIfSet(old), encodeIfSet(next)
	switch {
	case bytes.Equal(edit.Old, edit.New):
		return edits
	case old == nil:
		edit.Action = Add
	case next == nil:
		edit.Action = Remove
	default:
		edit.Action = Update
	}
	if edit.Sensitive {
		edit.Old, edit.New = encodeIfSet(outline(old)), encodeIfSet(outline(next))
	}
	return append(edits, edit)
}

func encodeIfSet(v any) json.RawMessage {
	switch v.(type) {
	case nil:
		return nil
	case null:
		return encode(nil)
	}
	return encode(v)
}

// diffItems compares lists whose order means nothing.
func diffItems(template Edit, old, next []string) (edits []Edit) {
	if slices.Equal(old, next) {
		return nil
	}
	had, has := setOf(old), setOf(next)
	for _, item := range old {
		if !has[item] {
			edits = appendEdit(edits, template, item, nil)
		}
	}
	for _, item := range next {
		if !had[item] {
			edits = appendEdit(edits, template, nil, item)
		}
	}
	return edits
}
