package sql

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/weir/weir/runtime/component"
)

type putter struct {
	config *putConfig
	setup  component.Setup
	db     *Database
	// fixedTable is empty when the table's name depends on the FlowFile.
	fixedTable string
}

func newPutter(config *putConfig, setup component.Setup) (*putter, error) {
	p := &putter{config: config, setup: setup, db: config.Database.Instance}
	if name, constant := config.Table.Constant(); constant {
		p.fixedTable = name
	}
	return p, nil
}

// Check says whether the database answers.
func (p *putter) Check(ctx context.Context) error {
	err := p.db.dialect.makeReachable()
	if err == nil {
		err = p.db.pool.PingContext(ctx)
	}
	return p.unavailable(err)
}

// refusedTransaction is a constraint that undid the whole transaction, as a deferred
// one does at the commit, so that it does not say which row broke it.
type refusedTransaction struct{ error }

func (p *putter) Deliver(ctx context.Context, d component.Delivery, batch []*component.FlowFile) error {
	token := d.Intent()
	if token == nil {
		token = []byte(rand.Text())
		if err := d.Intend(token); err != nil {
			return err
		}
	}
	for {
		result, err := p.transact(ctx, d, batch, string(token))
		refusal, refused := errors.AsType[refusedTransaction](err)
		switch {
		case err == nil:
			p.settle(d, batch, result)
			return nil
		case !refused:
			return err
		case len(batch) == 1:
			d.Fail(batch[0], refusal.error)
			return nil
		}
		batch = batch[:len(batch)/2]
	}
}

// transact writes the batch with its marker, unless the marker is there already.
func (p *putter) transact(ctx context.Context, d component.Delivery, batch []*component.FlowFile, token string) (*outcome, error) {
	tx, err := p.db.begin(ctx)
	if err != nil {
		return nil, p.unavailable(err)
	}
	defer func() { _ = tx.Rollback() }() // which does nothing after a commit

	result, err := p.findMarker(tx, token)
	if err != nil {
		return nil, p.unavailable(err)
	}
	if result != nil {
		return result, result.rejectAgain(d, batch)
	}
	w := &rowWriter{putter: p, tx: tx, d: d, outcome: &outcome{Count: len(batch)}}
	if err := w.write(batch); err != nil {
		return nil, err
	}
	if err := p.addMarker(tx, token, w.outcome); err != nil {
		return nil, p.unavailable(err)
	}
	return w.outcome, p.commit(tx)
}

func (p *putter) commit(tx *sql.Tx) error {
	err := tx.Commit()
	if p.db.dialect.faultOf(err) == rowFault {
		return refusedTransaction{err}
	}
	return p.unavailable(err)
}

func (p *putter) settle(d component.Delivery, batch []*component.FlowFile, result *outcome) {
	var table, uri string
	for i, f := range batch[:result.Count] {
		if reason, failed := result.Failed[i]; failed {
			d.Fail(f, errors.New(reason))
			continue
		}
		if name, _ := p.tableOf(d, f); name != table { // its error was this FlowFile's failure
			table, uri = name, "sql:"+url.PathEscape(p.db.address)+"/"+url.PathEscape(name)
		}
		d.Done(f, uri)
	}
}

func (p *putter) tableOf(d component.Delivery, f *component.FlowFile) (string, error) {
	if p.fixedTable != "" {
		return p.fixedTable, nil
	}
	name, err := p.config.Table.Text(d.Env(f, nil))
	if err != nil {
		return "", err
	}
	return name, tableNameError(name)
}

func tableNameError(name string) error {
	switch {
	case name == "" || strings.ContainsRune(name, 0):
		return errors.New("a table's name cannot be empty or hold a NUL character")
	case strings.EqualFold(name, markerTable):
		return fmt.Errorf("the table %s is weir's own", markerTable)
	}
	return nil
}

func (p *putter) unavailable(err error) error {
	if err == nil {
		return nil
	}
	return component.Unavailable(fmt.Errorf("database %s: %w", p.db.address, err))
}
