package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/repos/disktest"
	"github.com/weir/weir/runtime/builtin"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/engine/stored"
)

// The senders: one is polled, and two call the listener.
const polled = "p"

var callers = []string{"a", "b"}

// outside is the world around the node. It outlives every boot.
type outside struct {
	senders map[string][]item
	// unreliable makes callers hang up, and destinations stop early, time out and die in mid-effect.
	unreliable bool

	mu     sync.Mutex
	random *rand.Rand
	// next is how far each sender has come. A caller moves on even without an answer.
	next         map[string]int
	acknowledged map[string]bool
	deliveries   []delivered
	// progress is the marker that a destination keeps: how far each intent has been carried out.
	progress   map[string]int
	timedOut   map[component.ID]bool
	cached     map[string][]byte
	violations []error
}

type delivered struct {
	sighting
	sink     string
	flowFile uint64
}

func newOutside(senders map[string][]item, random *rand.Rand, unreliable bool) *outside {
	return &outside{
		senders: senders, random: random, unreliable: unreliable,
		next: map[string]int{}, acknowledged: map[string]bool{}, progress: map[string]int{}, timedOut: map[component.ID]bool{},
		cached: map[string][]byte{},
	}
}

func locked[T any](o *outside, read func() T) T {
	o.mu.Lock()
	defer o.mu.Unlock()
	return read()
}

func (o *outside) roll(sides int) int { return locked(o, func() int { return o.random.IntN(sides) }) }

func (o *outside) allSent() bool {
	return locked(o, func() bool {
		for sender, inputs := range o.senders {
			if o.next[sender] < len(inputs) {
				return false
			}
		}
		return true
	})
}

// link is the way from one process to the outside. It is cut together with the disk.
type link struct {
	*outside
	disk *disktest.Disk
	// pipelines lets the poller submit ahead, which a cursor allows only where a
	// transaction cannot fail while the next succeeds.
	pipelines bool
}

func (l link) change(effect func()) error {
	return l.disk.Do(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		effect()
	})
}

func (l link) definitions() []component.Definition {
	both := []schema.Relationship{{Name: schema.Success}, {Name: schema.Failure}}
	kept := slices.DeleteFunc(builtin.Definitions(), func(d component.Definition) bool { return d.Spec.Type == "cache" })
	return append(kept, l.cacheDefinition(),
		component.Define(schema.Spec{Type: "cursor", Role: schema.Source, Every: time.Second, Relationships: both[:1]},
			func(*struct{}, component.Setup) (component.Poller, error) { return l, nil }),
		component.Define(schema.Spec{Type: "door", Role: schema.Source, Listens: true, Relationships: both[:1]},
			func(*struct{}, component.Setup) (component.Listener, error) { return door{l}, nil }),
		component.Define(schema.Spec{Type: "spoil", Role: schema.Transform, Takes: graph.Bytes, Relationships: both},
			func(*struct{}, component.Setup) (component.Step, error) { return spoil{}, nil }),
		component.Define(schema.Spec{Type: "ledger", Role: schema.Destination, Takes: graph.Bytes, Relationships: both},
			func(c *ledgerConfig, setup component.Setup) (component.Destination, error) {
				return ledger{l, nameOf(setup.Address), c.Picky}, nil
			}))
}

func nameOf(address string) string { return address[strings.LastIndex(address, ".")+1:] }

func (it item) arrival(content component.Content) component.Arrival {
	return component.Arrival{Attrs: it.attrs(), Content: content, From: it.input}
}

// Poll takes the inputs after its cursor, and acknowledges all before it.
func (l link) Poll(ctx context.Context, in component.Intake) error {
	saved, err := in.State().Get("cursor")
	if err != nil {
		return err
	}
	inputs := l.senders[polled]
	cursor, _ := strconv.Atoi(string(saved))
	acknowledge := func(end int) error {
		return l.change(func() {
			for ; l.next[polled] < end; l.next[polled]++ {
				l.acknowledged[inputs[l.next[polled]].input] = true
			}
		})
	}
	if cursor > locked(l.outside, func() int { return l.next[polled] }) {
		err = acknowledge(cursor)
	}
	var waits []func() error
	for err == nil && (cursor < len(inputs) || len(waits) > 0) {
		if cursor == len(inputs) || len(waits) > 0 && (!l.pipelines || len(waits) == 3) {
			err, waits = waits[0](), waits[1:]
			continue
		}
		start, end := cursor, min(len(inputs), cursor+1+l.roll(3))
		result := in.Submit(ctx, func(s component.SourceSession) error { return receive(s, inputs[start:end], end) })
		cursor, waits = end, append(waits, func() error {
			if err := <-result; err != nil {
				return err
			}
			return acknowledge(end)
		})
	}
	return err
}

func receive(s component.SourceSession, inputs []item, cursor int) error {
	for _, it := range inputs {
		text := it.text()
		if err := s.Receive(it.arrival(component.Borrowed(bytes.NewReader(text), int64(len(text))))); err != nil {
			return err
		}
	}
	s.SetState("cursor", []byte(strconv.Itoa(cursor)))
	return s.Flush()
}

type door struct{ link }

func (door) Listen() error { return nil }

// Serve lets each caller send its inputs one after the other, each at most once.
func (l door) Serve(ctx context.Context, in component.Inbox) error {
	var calls sync.WaitGroup
	for _, caller := range callers {
		calls.Go(func() {
			for at := locked(l.outside, func() int { return l.next[caller] }); at < len(l.senders[caller]) && ctx.Err() == nil; {
				sent, err := l.call(in, caller, at)
				if sent {
					at++
				}
				if err != nil {
					time.Sleep(time.Millisecond)
				}
			}
		})
	}
	calls.Wait()
	<-ctx.Done()
	return nil
}

func (l door) call(in component.Inbox, caller string, at int) (sent bool, err error) {
	it := l.senders[caller][at]
	err = in.Accept(func(w component.ContentWriter) (component.Arrival, error) {
		if l.unreliable && l.roll(30) == 0 {
			_, _ = io.WriteString(w, alphabet[:300_000])
			return component.Arrival{}, errors.New("the caller hung up after a block")
		}
		_, err := w.Write(it.text())
		content, finishErr := w.Finish()
		if err = errors.Join(err, finishErr); err == nil {
			err = l.change(func() { sent, l.next[caller] = true, at+1 })
		}
		return it.arrival(content), err
	})
	if err == nil {
		err = l.change(func() { l.acknowledged[it.input] = true })
	}
	return sent, err
}

// spoil passes FlowFiles on, except that it splits some into more than a page and then
// fails, which no built-in processor does on a small input.
type spoil struct{}

func (spoil) Process(s component.StepSession, f *component.FlowFile) error {
	if key, _ := f.Attrs.Get("key"); key != keySpoils {
		s.Send(schema.Success, f.Attrs)
		return nil
	}
	piece := component.Bytes(row{}.appendTo(nil))
	for range stored.PageFlowFiles + 1 {
		if err := s.Fork(schema.Success, f.Attrs.With("key", "0"), piece); err != nil {
			return err
		}
	}
	if input, _ := f.Attrs.Get("input"); input[len(input)-1]%2 == 0 {
		panic(fmt.Sprint("spoilt by ", input))
	}
	return errors.New("spoilt")
}
