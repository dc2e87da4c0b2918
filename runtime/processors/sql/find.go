package sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
)

var errSeveralRows = errors.New("the query gives more than one row; narrow it, or add ORDER BY and LIMIT 1")

// Find runs a query once for each list of values, in one transaction that is never committed. It tells found of the
// one row that each gives, or nil, or why those values cannot be looked up. Its own error is Unavailable.
func (db *Database) Find(ctx context.Context, query string, values [][]any, timeout time.Duration, found func(i int, row *value.Object, err error)) error {
	unavailable := func(err error) error { return component.Unavailable(fmt.Errorf("database %s: %w", db.address, err)) }
	tx, err := db.pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return unavailable(err)
	}
	defer func() { _ = tx.Rollback() }() // nothing is to be kept
	statement, err := tx.PrepareContext(ctx, query)
	if err != nil {
		return unavailable(err)
	}
	defer statement.Close()
	for i := range values {
		limited, cancel := context.WithTimeout(ctx, timeout)
		row, err := findRow(limited, statement, values[i])
		timedOut := err != nil && limited.Err() != nil
		cancel()
		_, isRefusal := errors.AsType[refusedValues](err)
		switch {
		case timedOut:
			return component.Transient(fmt.Errorf("database %s: the query took longer than %s", db.address, timeout))
		case err != nil && !isRefusal && db.dialect.faultOf(err) == databaseFault:
			return unavailable(err)
		}
		found(i, row, err)
	}
	return nil
}

// refusedValues is a fault that weir finds with one lookup.
type refusedValues struct{ error }

func findRow(ctx context.Context, statement *sql.Stmt, values []any) (*value.Object, error) {
	arguments := make([]any, len(values))
	for i, v := range values {
		if v == nil {
			continue
		}
		text, err := value.AppendText(nil, v)
		if err == nil {
			arguments[i], err = keepsAnything.bind(record.Cell{Type: value.TypeOf(v), Text: text})
		}
		if err != nil {
			return nil, refusedValues{err}
		}
	}
	rows, err := statement.QueryContext(ctx, arguments...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if !rows.Next() {
		return nil, rows.Err()
	}
	row, err := scanObject(rows)
	if err == nil && rows.Next() {
		return nil, refusedValues{errSeveralRows}
	}
	return row, errors.Join(err, rows.Err())
}

func scanObject(rows *sql.Rows) (*value.Object, error) {
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	row := &value.Object{Values: make([]any, len(columns))}
	targets := make([]any, len(columns))
	for i, column := range columns {
		if slices.Contains(row.Keys, column.Name()) {
			return nil, component.Unavailable(fmt.Errorf("two columns are called %q; name one with AS", column.Name()))
		}
		row.Keys, targets[i] = append(row.Keys, column.Name()), &row.Values[i]
	}
	err = rows.Scan(targets...)
	for i, column := range columns {
		switch v := row.Values[i].(type) {
		case int64:
			if row.Values[i] = int(v); column.DatabaseTypeName() == "BOOLEAN" {
				row.Values[i] = v != 0
			}
		case time.Time:
			if column.DatabaseTypeName() == "DATE" {
				row.Values[i] = value.DateOf(v)
			}
		}
	}
	return row, err
}
