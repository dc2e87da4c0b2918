package sql

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/runtime/record"
)

// parametersAtOnce sizes a multi-row insert, within every database's limit.
const parametersAtOnce = 256

// parameter is the way of one field into a statement.
type parameter struct {
	column
	field int
	isKey bool
}

// plan says how the records of one shape are written to one table.
type plan struct {
	shape *record.Shape
	// rejection is set if none of them can be.
	rejection  error
	parameters []parameter
	mustMatch  bool
	cells      []record.Cell

	statement  func(rows int) string
	rowsAtOnce int
	// many is prepared when a run of rows first fills it.
	one, many *sql.Stmt
}

func (w *rowWriter) planFor(t *table, shape *record.Shape) (*plan, error) {
	key := planKey{t, shape}
	if known := w.plans[key]; known != nil {
		return known, nil
	}
	if len(w.plans) == maxPlans {
		if err := w.flush(); err != nil {
			return nil, err
		}
		for _, old := range w.plans {
			old.close()
		}
		clear(w.plans)
	}
	p := &plan{shape: shape, rowsAtOnce: 1, mustMatch: w.config.Mode == modeUpdate, cells: make([]record.Cell, len(shape.Fields))}
	w.plans[key] = p
	return p, w.prepare(p, t)
}

func (w *rowWriter) prepare(p *plan, t *table) (err error) {
	var keys []int
	if keys, p.rejection = w.keyPositions(p.shape.Fields); p.rejection == nil && w.config.CreateTable {
		p.rejection, err = w.provideColumns(t, p.shape.Fields)
	}
	if p.rejection == nil && err == nil {
		p.parameters, p.rejection = w.parameters(t, p.shape, keys)
	}
	if p.rejection != nil || err != nil {
		return err
	}
	p.statement = func(rows int) string { return w.statement(t, p.parameters, rows) }
	if w.config.Mode == modeInsert || w.config.Mode == modeUpsert {
		p.rowsAtOnce = max(parametersAtOnce/len(p.parameters), 1)
	}
	if p.one, err = w.tx.Prepare(p.statement(1)); err != nil {
		err = fmt.Errorf("cannot %s with table %q: %w", w.config.Mode, t.name, err)
		if w.fixedTable != "" || w.db.dialect.faultOf(err) == databaseFault {
			return w.unavailable(err)
		}
		p.rejection = err
	}
	return nil
}

// parameters lists the fields that the statement takes, with the keys last.
func (w *rowWriter) parameters(t *table, shape *record.Shape, keys []int) (parameters []parameter, err error) {
	var fields []int
	for i := range shape.Fields {
		if w.config.Mode != modeDelete && !slices.Contains(keys, i) {
			fields = append(fields, i)
		}
	}
	others := len(fields)
	if others == 0 && w.config.Mode == modeUpdate {
		return nil, errors.New("the record has only its keys, so there is nothing to update")
	}
	for i, field := range append(fields, keys...) {
		name := shape.Fields[field].Name
		c, exists := t.columns[w.db.dialect.fold(name)]
		if !exists {
			return nil, fmt.Errorf("the table %q has no column for the field %q; add one, or remove the field with update_record", t.name, name)
		}
		parameters = append(parameters, parameter{c, field, i >= others})
	}
	return parameters, nil
}

func (w *rowWriter) statement(t *table, parameters []parameter, rows int) string {
	dialect := w.db.dialect
	var keys, others []string
	for _, p := range parameters {
		if p.isKey {
			keys = append(keys, dialect.quote(p.name))
		} else {
			others = append(others, dialect.quote(p.name))
		}
	}
	used := 0
	placeholder := func(string) string { used++; return dialect.placeholder(used) }
	equals := func(name string) string { return name + " = " + placeholder(name) }

	name := dialect.quote(t.name)
	switch w.config.Mode {
	case modeUpdate:
		return "UPDATE " + name + " SET " + joinEach(others, ", ", equals) + " WHERE " + joinEach(keys, " AND ", equals)
	case modeDelete:
		return "DELETE FROM " + name + " WHERE " + joinEach(keys, " AND ", equals)
	}
	columns := slices.Concat(others, keys)
	values := joinEach(make([]string, rows), ", ", func(string) string { return "(" + joinEach(columns, ", ", placeholder) + ")" })
	insert := "INSERT INTO " + name + " (" + strings.Join(columns, ", ") + ") VALUES " + values
	if w.config.Mode == modeUpsert {
		insert += dialect.onConflict(keys, others)
	}
	return insert
}

// bind appends a record's parameters, or nothing if it must be rejected.
func (p *plan) bind(arguments []any, r *record.Record) ([]any, error) {
	if p.rejection != nil {
		return arguments, p.rejection
	}
	cells := r.Cells()
	for i := range p.cells {
		p.cells[i] = cells.Next()
	}
	start := len(arguments)
	for _, parameter := range p.parameters {
		var argument any
		var err error
		if cell := p.cells[parameter.field]; !cell.IsNil() {
			argument, err = parameter.bind(cell)
		} else if parameter.isKey {
			err = errors.New("a key cannot be nil")
		}
		if err != nil {
			return arguments[:start], fmt.Errorf("field %q: %w", p.shape.Fields[parameter.field].Name, err)
		}
		arguments = append(arguments, argument)
	}
	return arguments, nil
}

// execute writes at most rowsAtOnce rows, whose parameters start the arguments.
func (p *plan) execute(tx *sql.Tx, rows int, arguments []any) (err error) {
	width := len(p.parameters)
	if rows > 1 && rows == p.rowsAtOnce {
		if p.many == nil {
			if p.many, err = tx.Prepare(p.statement(rows)); err != nil {
				return err
			}
		}
		_, err = p.many.Exec(arguments[:rows*width]...)
		return err
	}
	for row := range slices.Chunk(arguments[:rows*width], width) {
		result, err := p.one.Exec(row...)
		if err != nil {
			return err
		}
		if matched, err := result.RowsAffected(); p.mustMatch && matched == 0 {
			return cmp.Or(err, errNoSuchRow)
		}
	}
	return nil
}

func (p *plan) close() {
	for _, statement := range []*sql.Stmt{p.one, p.many} {
		if statement != nil {
			statement.Close()
		}
	}
}

func joinEach(items []string, separator string, spell func(string) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return strings.Join(spelled, separator)
}
