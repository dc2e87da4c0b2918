package sql

import (
	"database/sql"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
)

// dialect is all that differs between databases.
type dialect interface {
	// open makes the pool without connecting.
	open() (*sql.DB, error)
	// makeReachable runs before each transaction.
	makeReachable() error

	quote(identifier string) string
	// fold makes names equal that the database takes for the same.
	fold(identifier string) string
	// placeholder spells a statement's nth parameter, from 1.
	placeholder(n int) string
	// onConflict ends an insert so that a row with the same keys gets the other
	// columns instead. The names are quoted.
	onConflict(keys, others []string) string
	markers() markerStatements

	// columns returns nothing for a table that does not exist.
	columns(tx *sql.Tx, table string) ([]column, error)
	// columnType returns the SQL type that holds every value of a field's type exactly.
	columnType(value.Type) string
	// faultOf says whose fault a statement's error is.
	faultOf(error) fault
}

// column is a column of a table that exists.
type column struct {
	name string
	// bind turns a cell that is not nil into a parameter, or says what the column would lose of it.
	bind func(record.Cell) (any, error)
}

type fault int

const (
	// databaseFault is an outage: the database is locked, full or out of reach.
	databaseFault fault = iota
	// tableFault is a statement that does not suit the table, whatever its values.
	tableFault
	// rowFault is a row's values, as with a broken constraint.
	rowFault
)

// markerStatements work on markerTable. Their parameters are given beside them.
type markerStatements struct {
	create string
	find   string // processor, batch; yields outcome
	insert string // processor, batch, written, outcome
	prune  string // processor, written before, how many of the newest to keep
}
