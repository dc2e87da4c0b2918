package codec

import (
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/content"
)

// CompressDefinition declares compress_content.
func CompressDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "compress_content",
		Role:    schema.Transform,
		Takes:   graph.Bytes,
		Summary: "Compresses content, or decompresses it.",
		Doc: "The content streams. `bzip2` is only read. `lz4` and `snappy` are the framed formats; as `snappy` marks no end, " +
			"content that is cut exactly between two of its frames passes for whole. " +
			"`auto` does not know `zlib` at levels 2 to 5. A `zstd` window or `xz` dictionary may have 128 MiB. For zip and tar, use `unpack_content`.",
		Attributes: []schema.Attribute{
			{Name: component.AttrMIMEType, Doc: "The format's type after compressing; unset after decompressing."},
			{Name: component.AttrFilename, Doc: "Gains or loses the format's extension. `.tgz` becomes `.tar`."},
		},
		Relationships: content.Relationships("The compressed or decompressed FlowFiles.",
			"FlowFiles that are damaged, have another format or expand beyond a limit, unchanged."),
		Example: content.Example("compress_content", "pack.success", `
    format = "zstd"`),
		ExampleTest: `test "the_name_shows_the_format" {
  given "demo.inbox" {
    content    = "id\n1\n"
    attributes = { filename = "a.csv" }
  }

  expect "demo.out" { attributes = { filename = "a.csv.zst", "mime.type" = "application/zstd" } }
}
`,
	}, content.Build[compressor])
}

type compressor struct {
	Mode           string `weir:"mode" default:"compress" enum:"compress,decompress" doc:"Which way to go."`
	Format         string `weir:"format" default:"auto" enum:"auto,gzip,zstd,bzip2,xz,lz4,snappy,zlib" doc:"The format. With auto, gzip is written, and what the first bytes show is read."`
	Level          string `weir:"level" default:"balanced" enum:"fastest,balanced,smallest" doc:"How hard to compress."`
	UpdateFilename bool   `weir:"update_filename" default:"true" doc:"Whether filename follows."`
	OnUncompressed string `weir:"on_uncompressed" default:"fail" enum:"fail,pass" doc:"What becomes of content in which auto finds no format to decompress."`
	Expansion

	format  *compression // nil if the content decides
	writers sync.Pool
}

func (c *compressor) Validate(schema.Surroundings) []schema.Problem {
	var problems content.Problems
	for _, format := range compressions {
		if format.name == c.Format || format.name == "gzip" && c.Format == "auto" && c.Mode == "compress" {
			c.format = format
		}
	}
	if c.Mode == "compress" && c.format != nil && c.format.newWriter == nil {
		problems.Say("format", `%s is only read. Set mode = "decompress", or choose another format.`, c.Format)
	}
	if c.OnUncompressed == "pass" && c.format != nil {
		problems.Say("on_uncompressed", `on_uncompressed needs mode = "decompress" and format = "auto".`)
	}
	return problems
}

func (c *compressor) Process(s component.StepSession, f *component.FlowFile) error {
	if c.Mode == "decompress" {
		return c.decompress(s, f)
	}
	attrs := f.Attrs.With(component.AttrMIMEType, c.format.mimeType)
	if name, named := f.Attribute(component.AttrFilename); named && c.UpdateFilename {
		attrs = attrs.With(component.AttrFilename, name+c.format.extensions[0])
	}
	return content.Rewrite(s, attrs, func(out io.Writer) error { return c.compress(out, f) })
}

// resettable is a writer whose tables are worth keeping for the next FlowFile.
type resettable interface {
	io.WriteCloser
	Reset(io.Writer)
}

func (c *compressor) compress(out io.Writer, f *component.FlowFile) (err error) {
	if f.Size() == 0 && c.Format == "snappy" { // for which the library writes nothing
		_, err = io.WriteString(out, snappyHeader)
		return err
	}
	var w io.WriteCloser
	if old, ok := c.writers.Get().(resettable); ok {
		old.Reset(out)
		w = old
	} else if w, err = c.format.newWriter(out, slices.Index([]string{fastest: "fastest", balanced: "balanced", smallest: "smallest"}, c.Level), f.Size()); err != nil {
		return err
	}
	// The wrapper hides any ReadFrom, which would bring buffers of its own.
	if err = errors.Join(content.Copy(struct{ io.Writer }{w}, f.Content.Open()), w.Close()); err == nil {
		c.writers.Put(w)
	}
	return err
}

func (c *compressor) decompress(s component.StepSession, f *component.FlowFile) error {
	format := c.format
	if format == nil {
		head, err := content.Head(f, len(snappyHeader))
		if err != nil {
			return err
		}
		if format = compressionOf(head); format == nil && c.OnUncompressed == "pass" {
			s.Send(schema.Success, f.Attrs)
			return nil
		} else if isZip(head) {
			return errors.New("the content is a zip archive; use unpack_content")
		} else if format == nil {
			return errors.New(`the content is not compressed in any known format; to let it through, set on_uncompressed = "pass"`)
		}
	}
	attrs := f.Attrs.Without(component.AttrMIMEType)
	if name, _ := f.Attribute(component.AttrFilename); c.UpdateFilename && path.Ext(name) != name {
		extension := path.Ext(name)
		if stem := strings.TrimSuffix(name, extension); slices.Contains(format.extensions, strings.ToLower(extension)) {
			attrs = attrs.With(component.AttrFilename, stem)
		} else if extension != "" && strings.EqualFold(extension, format.tarExtension) {
			attrs = attrs.With(component.AttrFilename, stem+".tar")
		}
	}
	return content.Rewrite(s, attrs, func(out io.Writer) error {
		return format.read(f, func(in io.Reader) error { return content.Copy(out, c.allow(f).reading(in)) })
	})
}
