package codec

import (
	"fmt"
	"io"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// ratioGrace is what any content may grow to, since small files have wild ratios.
const ratioGrace = 16 << 20

// Expansion is the properties that keep a small FlowFile from filling the disk.
type Expansion struct {
	MaxSize  schema.Size `weir:"max_size" default:"10GB" min:"1" doc:"The most that one FlowFile may expand to."`
	MaxRatio int         `weir:"max_ratio" default:"500" min:"1" doc:"How many times its own size a FlowFile may expand to, beyond the first 16 MiB."`
}

// allowance counts what comes out of one FlowFile.
type allowance struct {
	Expansion
	size, spent int64
}

func (e Expansion) allow(f *component.FlowFile) *allowance {
	return &allowance{Expansion: e, size: f.Size()}
}

// check says whether so many more bytes would be too many.
func (a *allowance) check(more int64) error {
	if more < 0 || more > int64(a.MaxSize)-a.spent {
		return fmt.Errorf("the content expands to more than max_size, %s", a.MaxSize)
	}
	if (a.spent+more-ratioGrace)/int64(a.MaxRatio) > a.size {
		return fmt.Errorf("the content expands to more than %d times its size, which is max_ratio", a.MaxRatio)
	}
	return nil
}

// reading counts what is read from in.
func (a *allowance) reading(in io.Reader) io.Reader { return counted{in, a} }

type counted struct {
	from io.Reader
	*allowance
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	if over := c.check(int64(n)); over != nil {
		return 0, over
	}
	c.spent += int64(n)
	return n, err
}
