package sql

import (
	"database/sql"
	"errors"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

const (
	// A chunk of rows shares a savepoint, and is redone row by row if one of them is refused.
	chunkRows  = 1024
	chunkBytes = 1 << 20
	// maxPlans bounds the prepared statements: JSON may bring new shapes for ever.
	maxPlans = 256
)

var errNoSuchRow = errors.New("no row has this record's keys")

// pendingRow is a record that has been read, and is not yet written.
type pendingRow struct {
	record         record.Record
	file, position int
	plan           *plan
	// firstArgument is where its parameters start among the chunk's.
	firstArgument int
	rejection     error
}

type planKey struct {
	table *table
	shape *record.Shape
}

// rowWriter writes the records of one batch in one transaction.
type rowWriter struct {
	*putter
	tx      *sql.Tx
	d       component.Delivery
	batch   []*component.FlowFile
	outcome *outcome

	tables map[string]*table
	plans  map[planKey]*plan

	rows      []pendingRow
	arguments []any
	bytes     int
}

func (w *rowWriter) write(batch []*component.FlowFile) error {
	w.batch, w.tables, w.plans = batch, map[string]*table{}, map[planKey]*plan{}
	for file, f := range batch {
		name, err := w.tableOf(w.d, f)
		if err != nil {
			w.outcome.fail(file, err)
			continue
		}
		t, err := w.table(name)
		switch {
		case err != nil:
			return w.unavailable(err)
		case t.exists() || w.config.CreateTable:
			err = w.writeFile(file, t)
		case w.fixedTable != "":
			err = w.unavailable(t.missingError())
		default:
			w.outcome.fail(file, t.missingError())
		}
		if err != nil {
			return err
		}
	}
	return w.flush()
}

func (w *rowWriter) writeFile(file int, t *table) error {
	var current *plan
	position := 0
	for records, err := range w.d.Records(w.batch[file]) {
		if err != nil {
			return err
		}
		w.bytes += records.Size()
		for r := range records.All() {
			if current == nil || current.shape != r.Shape {
				if current, err = w.planFor(t, r.Shape); err != nil {
					return err
				}
			}
			row := pendingRow{record: *r, file: file, position: position, plan: current, firstArgument: len(w.arguments)}
			w.arguments, row.rejection = current.bind(w.arguments, r)
			w.rows = append(w.rows, row)
			position++
			if len(w.rows) == chunkRows || w.bytes > chunkBytes {
				if err := w.flush(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// flush writes the pending rows, and rejects those that are refused, in their order.
func (w *rowWriter) flush() error {
	refusal, err := w.tryRows(w.rows)
	for i := 0; refusal != nil && err == nil && i < len(w.rows); i++ {
		if row := &w.rows[i]; row.rejection == nil {
			row.rejection, err = w.tryRows(w.rows[i : i+1])
		}
	}
	if err != nil {
		return err
	}
	for i := range w.rows {
		if row := &w.rows[i]; row.rejection != nil {
			w.outcome.reject(row.file, row.position, row.rejection)
			w.d.Reject(w.batch[row.file], &row.record, row.rejection)
		}
	}
	w.rows, w.arguments, w.bytes = w.rows[:0], w.arguments[:0], 0
	return nil
}

func (w *rowWriter) tryRows(rows []pendingRow) (refusal, err error) {
	return w.allOrNothing(func() error { return w.execute(rows) })
}

// allOrNothing undoes statements that the data made fail, and returns why they did.
// Any other error ends the transaction.
func (w *rowWriter) allOrNothing(statements func() error) (refusal, err error) {
	if _, err := w.tx.Exec("SAVEPOINT weir_rows"); err != nil {
		return nil, w.unavailable(err)
	}
	if refusal = statements(); refusal != nil {
		if !errors.Is(refusal, errNoSuchRow) && w.db.dialect.faultOf(refusal) == databaseFault {
			return nil, w.unavailable(refusal)
		}
		if _, err := w.tx.Exec("ROLLBACK TO SAVEPOINT weir_rows"); w.db.dialect.faultOf(err) == tableFault {
			return nil, refusedTransaction{refusal} // the savepoint has gone with the transaction
		} else if err != nil {
			return nil, w.unavailable(err)
		}
	}
	_, err = w.tx.Exec("RELEASE SAVEPOINT weir_rows")
	return refusal, w.unavailable(err)
}

func (w *rowWriter) execute(rows []pendingRow) error {
	for len(rows) > 0 {
		first := &rows[0]
		if first.rejection != nil {
			rows = rows[1:]
			continue
		}
		run := 1
		for run < min(len(rows), first.plan.rowsAtOnce) && rows[run].plan == first.plan && rows[run].rejection == nil {
			run++
		}
		if err := first.plan.execute(w.tx, run, w.arguments[first.firstArgument:]); err != nil {
			return err
		}
		rows = rows[run:]
	}
	return nil
}
