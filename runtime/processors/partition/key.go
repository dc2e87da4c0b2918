package partition

import (
	"encoding/binary"
	"fmt"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
)

// A key holds each value's text behind its length plus one. A length of 0 stands for nil.
const lengthBytes = 4

func (c *partitioner) appendKey(key []byte, env *expression.Env) ([]byte, error) {
	for _, entry := range c.By {
		head := len(key)
		key = binary.LittleEndian.AppendUint32(key, 0)
		v, err := entry.Value.Eval(env)
		if err == nil && v != nil {
			key, err = value.AppendText(key, v)
			binary.LittleEndian.PutUint32(key[head:], uint32(len(key)-head-lengthBytes+1))
		}
		if err == nil && len(key) > component.MaxAttributeBytes {
			err = fmt.Errorf("the values take more than %d KiB", component.MaxAttributeBytes>>10)
		}
		if err != nil {
			return key, fmt.Errorf("by %s: %w", entry.Key, err)
		}
	}
	return key, nil
}

func (c *partitioner) withKey(attrs component.Attrs, key []byte) component.Attrs {
	for _, entry := range c.By {
		length := binary.LittleEndian.Uint32(key)
		if key = key[lengthBytes:]; length == 0 {
			attrs = attrs.Without(entry.Key)
		} else {
			attrs, key = attrs.With(entry.Key, string(key[:length-1])), key[length-1:]
		}
	}
	return attrs
}
