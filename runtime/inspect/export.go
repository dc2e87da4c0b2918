package inspect

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
)

const (
	// IndexName is the file of an export that has a line of JSON for each FlowFile.
	IndexName = "index.jsonl"
	// filesPerDirectory keeps the export of a long backlog fit to list.
	filesPerDirectory = 10_000
	maxNameBytes      = 100
)

// entry is a line of the index.
type entry struct {
	Project    string            `json:"project"`
	Address    string            `json:"address"`
	Holding    engine.Holding    `json:"holding"`
	ID         string            `json:"id,omitempty"`
	Created    time.Time         `json:"created,omitzero"`
	Attributes map[string]string `json:"attributes,omitempty"`
	// RawAttributes repeats the values that are not UTF-8, in base64.
	RawAttributes map[string][]byte `json:"raw_attributes,omitempty"`
	Records       bool              `json:"records"`
	File          string            `json:"file"`
	// Damage says why the file is not all of the content.
	Damage string `json:"damage,omitempty"`

	flowFile *component.FlowFile // nil for a damaged page
}

func (e *entry) filename() (name string) {
	if e.flowFile != nil {
		name, _ = e.flowFile.Attribute(component.AttrFilename)
	}
	return name
}

func (e *entry) describe(f *component.FlowFile) {
	e.ID, e.Created, e.Attributes, e.Records = f.ID.String(), f.CreatedAt(), f.Attrs.Map(), f.Content.IsRecords()
	e.RawAttributes = map[string][]byte{}
	for name, value := range e.Attributes {
		if !utf8.ValidString(value) {
			e.RawAttributes[name] = []byte(value)
		}
	}
}

// exporter writes FlowFiles into a directory, for its owner's eyes only.
type exporter struct {
	dir   string
	file  *os.File
	index *bufio.Writer
	count int64
}

func newExporter(dir string) (*exporter, error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty; export to a new directory", dir)
	}
	x := &exporter{dir: dir}
	var err error
	x.file, err = x.create(IndexName)
	x.index = bufio.NewWriter(x.file)
	return x, err
}

func (x *exporter) path(name string) string { return filepath.Join(x.dir, filepath.FromSlash(name)) }

func (x *exporter) create(name string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(x.path(name)), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(x.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// add has write produce an entry's content, which a nil exporter drops.
func (x *exporter) add(e entry, write func(io.Writer, *entry) error) error {
	if x == nil {
		return write(io.Discard, &e)
	}
	if e.flowFile != nil {
		e.describe(e.flowFile)
	}
	// The number makes the name unique, whatever safeName has made of it.
	name := strings.TrimSuffix(fmt.Sprintf("%09d-%s", x.count+1, safeName(e.filename())), "-")
	if e.Records {
		name += ".jsonl"
	}
	e.File = path.Join(safeName(e.Project+"-"+e.Address), string(e.Holding), fmt.Sprintf("%05d", x.count/filesPerDirectory), name)
	file, err := x.create(e.File)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file, &e), file.Close()); err != nil {
		return err
	}
	if e.Damage != "" {
		e.File += ".partial"
		if err := os.Rename(file.Name(), x.path(e.File)); err != nil {
			return err
		}
	}
	x.count++
	return json.NewEncoder(x.index).Encode(e)
}

func (x *exporter) close() error { return errors.Join(x.index.Flush(), x.file.Close()) }

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// safeName makes one step of a path, on any system, out of text. It keeps the end, which has the extension.
func safeName(text string) string {
	name := unsafeInName.ReplaceAllString(text, "_")
	return strings.Trim(name[max(0, len(name)-maxNameBytes):], ".-")
}
