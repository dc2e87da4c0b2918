package engine_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/config"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/plan"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos"
	"github.com/weir/weir/repos/provenance"
	"github.com/weir/weir/runtime/builtin"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine"
)

// rig runs flows on the real engine and store, between a "feed" source or "door" listener
// and "sink" destinations that the test controls. Its data directory outlives each run.
type rig struct {
	t        *testing.T
	files    vfs.FS
	noFusion bool
	extra    []component.Definition
	// replaced takes the place of the built-in components of the same types.
	replaced []component.Definition
	// answer decides what a sink does with a FlowFile. Nil takes them all.
	answer func(sink string, f *component.FlowFile) error

	secret func(reference string) (string, error)

	mu        sync.Mutex
	pending   []component.Arrival
	delivered map[string][]delivered
	inbox     chan component.Inbox
}

type delivered struct {
	text  string
	attrs map[string]string
	at    time.Time
}

func newRig(t *testing.T) *rig {
	return &rig{t: t, files: vfs.NewMem(), delivered: map[string][]delivered{}, inbox: make(chan component.Inbox, 1)}
}

func arrival(text string, attrs ...string) component.Arrival {
	a := component.Arrival{Content: component.Bytes([]byte(text)), From: "test:feed"}
	for pair := range slices.Chunk(attrs, 2) {
		a.Attrs = a.Attrs.With(pair[0], pair[1])
	}
	return a
}

// feed gives the source a FlowFile, which it submits in a transaction of its own.
func (r *rig) feed(text string, attrs ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = append(r.pending, arrival(text, attrs...))
}

func (r *rig) Poll(ctx context.Context, in component.Intake) error {
	for {
		r.mu.Lock()
		next := slices.Clone(r.pending[:min(1, len(r.pending))])
		r.mu.Unlock()
		if len(next) == 0 {
			return nil
		}
		if err := <-in.Submit(ctx, func(s component.SourceSession) error { return s.Receive(next[0]) }); err != nil {
			return err
		}
		r.mu.Lock()
		r.pending = r.pending[1:]
		r.mu.Unlock()
	}
}

type door struct{ *rig }

func (door) Listen() error { return nil }

func (d door) Serve(ctx context.Context, in component.Inbox) error {
	d.inbox <- in
	<-ctx.Done()
	return nil
}

func knock(in component.Inbox, text string) error {
	return in.Accept(func(component.ContentWriter) (component.Arrival, error) { return arrival(text), nil })
}

type sink struct {
	*rig
	name string
}

func (s sink) Deliver(_ context.Context, d component.Delivery, batch []*component.FlowFile) error {
	for _, f := range batch {
		if s.answer != nil {
			if err := s.answer(s.name, f); err != nil {
				d.Fail(f, err)
				if class, _ := component.Classify(err); class != component.ClassBadData {
					return nil
				}
				continue
			}
		}
		var text bytes.Buffer
		if err := d.Write(&text, nil, f); err != nil {
			return err
		}
		s.mu.Lock()
		s.delivered[s.name] = append(s.delivered[s.name], delivered{text.String(), f.Attrs.Map(), time.Now()})
		s.mu.Unlock()
		d.Done(f, "test:"+s.name)
	}
	return nil
}

func (r *rig) got(sink string) []delivered {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.delivered[sink])
}

func (r *rig) texts(sink string) (texts []string) {
	for _, d := range r.got(sink) {
		texts = append(texts, d.text)
	}
	return texts
}

func textOf(f *component.FlowFile) string {
	text, _ := io.ReadAll(f.Content.Open())
	return string(text)
}

var successAndFailure = []schema.Relationship{{Name: schema.Success}, {Name: schema.Failure}}

func (r *rig) definitions() []component.Definition {
	kept := slices.DeleteFunc(builtin.Definitions(), func(d component.Definition) bool {
		return slices.ContainsFunc(r.replaced, func(other component.Definition) bool { return other.Spec.Type == d.Spec.Type })
	})
	return slices.Concat(kept, r.replaced, r.extra, []component.Definition{
		component.Define(schema.Spec{Type: "feed", Role: schema.Source, Every: time.Second, Relationships: successAndFailure},
			func(*struct{}, component.Setup) (component.Poller, error) { return r, nil }),
		component.Define(schema.Spec{Type: "door", Role: schema.Source, Listens: true, Relationships: successAndFailure[:1]},
			func(*struct{}, component.Setup) (component.Listener, error) { return door{r}, nil }),
		component.Define(schema.Spec{Type: "sink", Role: schema.Destination, Takes: graph.Bytes, Relationships: successAndFailure},
			func(_ *struct{}, setup component.Setup) (component.Destination, error) {
				return sink{r, strings.TrimPrefix(setup.Address, "f.")}, nil
			}),
	})
}

// compile takes a flow's body, in which moved and removed blocks may stand.
func (r *rig) compile(body string) *graph.Graph {
	r.t.Helper()
	dir := r.t.TempDir()
	require.NoError(r.t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte("flow \"f\" {\n"+body+"\n}\n"), 0o600))
	project, diags := config.Load(dir, r.catalog(), config.Options{})
	require.False(r.t, diags.HasErrors(), "%v", diags.Errs())
	return project.Graph
}

func (r *rig) catalog() *schema.Catalog {
	var specs []*schema.Spec
	for _, d := range r.definitions() {
		specs = append(specs, d.Spec)
	}
	return schema.NewCatalog(specs...)
}

func (r *rig) openStore() *repos.Store {
	store, err := repos.Open(repos.Options{Dir: "data", FS: r.files})
	require.NoError(r.t, err)
	return store
}

// running is an engine that has been started.
type running struct {
	*engine.Engine
	stop    func() report
	rig     *rig
	running *plan.Running
}

func (r *rig) launch(body string, once bool) running {
	r.t.Helper()
	g, store := r.compile(body), r.openStore()
	e, err := engine.New(store, g, engine.Options{Definitions: r.definitions(), Log: zerolog.New(io.Discard), Once: once, NoFusion: r.noFusion, Secret: r.secret})
	require.NoError(r.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- e.Run(ctx) }()
	stop := sync.OnceValue(func() report {
		defer cancel()
		if !once {
			cancel()
		}
		require.NoError(r.t, <-done)
		require.NoError(r.t, e.Close())
		defer func() { require.NoError(r.t, store.Close()) }()
		return report{e.Status()}
	})
	r.t.Cleanup(func() { stop() })
	return running{e, stop, r, &plan.Running{Revision: 1, Graph: g}}
}

// start runs a flow's body until the test stops it.
func (r *rig) start(body string) running { r.t.Helper(); return r.launch(body, false) }

// once runs a flow's body until nothing can move.
func (r *rig) once(body string) report { r.t.Helper(); return r.launch(body, true).stop() }

// prepare plans a flow's body as an apply does.
func (e running) prepare(body string, stopped ...graph.ID) (*engine.Change, *graph.Graph) {
	t := e.rig.t
	t.Helper()
	e.running.Holdings = e.Holdings()
	made, next := plan.Make(e.rig.catalog(), *e.running, plan.Proposal{Graph: e.rig.compile(body), Local: true})
	require.Empty(t, made.Errors)
	target := engine.Target{Graph: next, Stopped: map[graph.ID]bool{}}
	for _, id := range stopped {
		target.Stopped[id] = true
	}
	change, err := e.Prepare(target)
	require.NoError(t, err)
	return change, next
}

// apply switches to a flow's body, and waits until nothing more moves.
func (e running) apply(body string, stopped ...graph.ID) {
	e.rig.t.Helper()
	change, next := e.prepare(body, stopped...)
	assert.NoError(e.rig.t, change.Err())
	require.NoError(e.rig.t, change.Commit())
	e.running.Revision, e.running.Graph = e.running.Revision+1, next
	synctest.Wait()
}

func (e running) of(name string) engine.ProcessorStatus { return report{e.Status()}.of(name) }

type report struct{ engine.Status }

func (r report) of(name string) engine.ProcessorStatus {
	return r.Processors[slices.IndexFunc(r.Processors, func(p engine.ProcessorStatus) bool { return string(p.Address) == "f."+name })]
}

func (r *rig) events() (all []provenance.Event) {
	store := r.openStore()
	require.NoError(r.t, store.Events(func(e *provenance.Event) error {
		all = append(all, *e)
		return nil
	}))
	require.NoError(r.t, store.Close())
	return all
}
