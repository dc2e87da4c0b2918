package merge

import (
	"archive/tar"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/runtime/component"
)

// An archive's names are in memory while it is written.
const (
	maxEntries   = 100_000
	maxNameBytes = 1024
)

func newArchiveMerger(c *contentConfig) *merger {
	copier := new(copier)
	m := newMerger(c.binning, func(in component.Input, w component.ContentWriter) (packer, error) {
		a := &archive{copier: copier, in: in, name: c.EntryName, taken: map[string]int{}}
		if c.Format == "tar" {
			a.writeTar(w)
		} else {
			a.writeZip(w)
		}
		return a, nil
	})
	if !m.Defragment {
		m.MaxCount = cmp.Or(m.MaxCount, maxEntries)
	}
	m.check = func(in component.Input, f *component.FlowFile) error {
		_, err := entryName(c.EntryName, in.Env(f, nil))
		return err
	}
	return m
}

// entryName refuses a name that would leave the directory in which it is unpacked, on any system.
func entryName(template *expression.Template, env *expression.Env) (string, error) {
	name, err := template.Text(env)
	if err != nil {
		return "", fmt.Errorf("entry_name: %w", err)
	}
	if len(name) > maxNameBytes {
		return "", fmt.Errorf("entry_name: the name has %d bytes, and the limit is %d", len(name), maxNameBytes)
	}
	clean := path.Clean(name)
	if !fs.ValidPath(clean) || clean == "." || strings.Contains("/"+name+"/", "/../") ||
		strings.ContainsAny(name, "\\\x00") || strings.HasPrefix(clean[1:], ":") {
		return "", fmt.Errorf("entry_name: %q is not safe in an archive; it must be a relative path with / between its steps, and without '..'", name)
	}
	return clean, nil
}

// archive is a packer.
type archive struct {
	*copier
	in   component.Input
	name *expression.Template
	// taken has the last number that was tried for each name.
	taken map[string]int

	extension, mimeType string
	begin               func(name string, f *component.FlowFile) (io.Writer, error)
	close               func() error
}

func (a *archive) writeTar(to io.Writer) {
	w := tar.NewWriter(to)
	a.extension, a.mimeType, a.close = ".tar", "application/x-tar", w.Close
	a.begin = func(name string, f *component.FlowFile) (io.Writer, error) {
		return w, w.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: f.Size(), Mode: 0o644, ModTime: f.CreatedAt()})
	}
}

func (a *archive) writeZip(to io.Writer) {
	w := zip.NewWriter(to)
	a.extension, a.mimeType, a.close = ".zip", "application/zip", w.Close
	a.begin = func(name string, f *component.FlowFile) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: f.CreatedAt()}
		header.SetMode(0o644)
		return w.CreateHeader(header)
	}
}

func (a *archive) add(part *component.FlowFile) error {
	if len(a.taken) == maxEntries {
		return fmt.Errorf("an archive holds at most %d entries", maxEntries)
	}
	name, err := entryName(a.name, a.in.Env(part, nil))
	if err != nil {
		return err
	}
	entry, err := a.begin(a.unique(name), part)
	if err != nil {
		return err
	}
	return a.copy(entry, part)
}

// unique keeps an entry from overwriting another when the archive is unpacked.
func (a *archive) unique(name string) string {
	free, extension := name, path.Ext(name)
	for a.taken[free] > 0 {
		a.taken[name]++
		free = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), a.taken[name], extension)
	}
	a.taken[free] = 1
	return free
}

func (a *archive) finish(attrs component.Attrs) (component.Attrs, error) {
	filename, _ := attrs.Get(component.AttrFilename)
	return attrs.With(component.AttrFilename, filename+a.extension).With(component.AttrMIMEType, a.mimeType), a.close()
}
