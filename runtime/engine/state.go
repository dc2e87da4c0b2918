package engine

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// State lists up to limit keys of a processor's own state.
func (e *Engine) State(address graph.Address, prefix string, limit int) ([]StateEntry, error) {
	p, err := e.locate(address)
	if err != nil {
		return nil, err
	}
	entries, text := []StateEntry{}, p.stateText()
	err = ownState{p.runner}.Scan(unquote(prefix), func(key string, value []byte) error {
		if len(entries) >= limit {
			return errEnough
		} else if strings.HasPrefix(key, shelfKeys) {
			return nil
		}
		shown, err := text.ShowState(value)
		if err != nil {
			shown = quote(string(value))
		}
		entries = append(entries, StateEntry{Key: quote(key), Value: e.redact(shown)})
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return entries, err
	}
	cached, err := p.ownShelf()
	return append(entries, cached.list(unquote(prefix), limit-len(entries))...), err
}

// SetState stores one key, between two of the processor's transactions.
func (e *Engine) SetState(address graph.Address, entry StateEntry) error {
	return e.changeState(address, func(p located) error {
		if p.spec == nil || p.spec.Role != schema.Source || p.spec.Listens {
			return refused("%s keeps no state that could be set", address)
		}
		value, err := p.stateText().ParseState(entry.Value)
		if err != nil {
			return refused("%s cannot use this value: %v", address, err)
		}
		tx := e.store.Begin()
		tx.SetState(p.stage.owner, stateOwn+unquote(entry.Key), value)
		return tx.Commit()
	})
}

// ResetState deletes the given keys, or all if there are none, and returns how many went.
func (e *Engine) ResetState(address graph.Address, keys []string) (deleted int, err error) {
	err = e.changeState(address, func(p located) (err error) {
		deleted, err = p.resetState(keys)
		return err
	})
	return deleted, err
}

func (e *Engine) changeState(address graph.Address, change func(located) error) error {
	if err := e.beginChange(); err != nil {
		return err
	}
	defer e.endChange()
	p, err := e.locate(address)
	if err != nil {
		return err
	}
	return p.whileHalted(func() error { return change(p) })
}

func (h handler) deleteState(keys []string) (deleted int, err error) {
	tx, state := h.engine.store.Begin(), ownState(h)
	remove := func(key string, _ []byte) error {
		tx.SetState(h.stage.owner, stateOwn+key, nil)
		deleted++
		return nil
	}
	if len(keys) == 0 {
		err = state.Scan("", remove)
	}
	for _, key := range keys {
		value, failure := state.Get(unquote(key))
		if failure == nil && value == nil {
			failure = notFound("the state of %s has no key %s", h.stage.Address, key)
		}
		err = errors.Join(err, failure, remove(unquote(key), nil))
	}
	if err != nil {
		tx.Abort()
		return 0, err
	}
	return deleted, tx.Commit()
}

func (p located) stateText() component.StateText {
	if p.spec != nil {
		if text, ok := p.spec.NewConfig().(component.StateText); ok {
			return text
		}
	}
	return plainState{}
}

type plainState struct{}

func (plainState) ShowState(value []byte) (string, error) { return quote(string(value)), nil }
func (plainState) ParseState(text string) ([]byte, error) { return []byte(unquote(text)), nil }

// quote leaves text as it is, unless it could not pass through JSON or would look quoted.
func quote(raw string) string {
	if utf8.ValidString(raw) && !strings.HasPrefix(raw, `"`) {
		return raw
	}
	return strconv.Quote(raw)
}

func unquote(text string) string {
	if raw, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return raw
	}
	return text
}
