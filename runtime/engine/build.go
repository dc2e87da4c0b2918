package engine

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos/flowfile"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

// A stage logs this many transactions with failures in each period. Status counts them all.
const (
	failureLogBurst  = 5
	failureLogPeriod = 10 * time.Second
)

// builder makes the components of a graph.
type builder struct {
	*Engine
	services map[graph.Address]any
}

func (e *Engine) build(g *graph.Graph) error {
	b := builder{e, map[graph.Address]any{}}
	for _, s := range g.Services {
		setup := e.setup(s.Address, "")
		instance, _, err := b.component(schema.KindService, s.Type, s.Properties, schema.ServiceScope(s), setup)
		if err != nil {
			return err
		}
		b.services[s.Address] = instance
	}
	names := make([]string, len(g.Processors))
	for i, p := range g.Processors {
		names[i] = e.ownerName(p.Address)
	}
	owners, err := e.store.Owners(names...)
	if err != nil {
		return err
	}
	unclaimed := maps.Clone(owners)
	for _, p := range inFlowOrder(g.Processors) {
		name := e.ownerName(p.Address)
		delete(unclaimed, name)
		s, failure := b.stage(p, schema.ProcessorScope(g, p), owners[name])
		e.stages, err = append(e.stages, s), errors.Join(err, failure)
	}
	e.findParked(unclaimed)
	return err
}

// ownerName is the name under which the store knows a processor.
func (e *Engine) ownerName(address graph.Address) string { return e.project + "/" + string(address) }

func (e *Engine) setup(address graph.Address, logLevel string) component.Setup {
	least := e.options.Log.GetLevel()
	if level, err := zerolog.ParseLevel(logLevel); err == nil && logLevel != "" {
		least = level
	}
	log := e.options.Log.With().Str("address", string(address)).Logger().
		Level(min(least, zerolog.WarnLevel)).Hook(e.board.hook(address, least, e.redact))
	return component.Setup{Address: string(address), Log: log, WorkDir: e.options.WorkDir, DataDir: e.options.DataDir}
}

func (b builder) stage(p *graph.Processor, scope expression.Scope, owner flowfile.Owner) (s *stage, err error) {
	setup := b.setup(p.Address, p.LogLevel)
	setup.Identity, setup.Fields = fmt.Sprintf("%016x-%d", b.store.ID(), owner), p.Fields
	s = &stage{
		Processor: p, engine: b.Engine, owner: owner, inbound: newInbound(b.store, owner), log: setup.Log,
		failureLog: setup.Log.Sample(&zerolog.BurstSampler{Burst: failureLogBurst, Period: failureLogPeriod}),
		failure:    &port{Output: graph.Output{Name: schema.Failure}},
	}
	s.reader, _ = b.services[p.Reader].(record.Format)
	s.writer, _ = b.services[p.Writer].(record.Format)
	for _, output := range p.Outputs {
		s.ports = append(s.ports, &port{Output: output})
		if output.Name == schema.Failure {
			s.failure = s.ports[len(s.ports)-1]
		}
	}
	s.instance, s.spec, err = b.component(schema.KindProcessor, p.Type, p.Properties, scope, setup)
	return s, err
}

func (b builder) component(kind schema.Kind, typeName string, properties graph.Properties, scope expression.Scope, setup component.Setup) (any, *schema.Spec, error) {
	at := slices.IndexFunc(b.options.Definitions, func(d component.Definition) bool {
		return d.Spec.Kind == kind && d.Spec.Type == typeName
	})
	if at < 0 {
		return nil, nil, fmt.Errorf("%s: this weir has no %s of type %q", setup.Address, kind, typeName)
	}
	definition := b.options.Definitions[at]
	config, err := definition.Spec.Decode(properties, schema.Bindings{
		Scope: scope, Secret: b.options.Secret,
		Service: func(address graph.Address) (any, error) { return b.services[address], nil },
	})
	var instance any
	if err == nil {
		instance, err = definition.Build(config, setup)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %s", setup.Address, b.describe(err))
	}
	if closer, ok := instance.(io.Closer); ok {
		b.closers = append(b.closers, closer)
	}
	return instance, definition.Spec, nil
}

// inFlowOrder puts each processor after those that feed it, as far as cycles allow.
func inFlowOrder(processors []*graph.Processor) (ordered []*graph.Processor) {
	unplaced := map[graph.Address]*graph.Processor{}
	for _, p := range processors {
		unplaced[p.Address] = p
	}
	var place func(graph.Address)
	place = func(address graph.Address) {
		if p := unplaced[address]; p != nil {
			delete(unplaced, address)
			for _, from := range p.From {
				place(from.Processor)
			}
			ordered = append(ordered, p)
		}
	}
	for _, p := range processors {
		place(p.Address)
	}
	return ordered
}
