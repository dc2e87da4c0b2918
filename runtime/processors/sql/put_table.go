package sql

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weir/weir/lang/value"
)

// table is what one transaction knows of a table. The next looks again, so a table
// that is mended by hand needs no restart.
type table struct {
	name string
	// columns is by folded name.
	columns map[string]column
}

func (t *table) exists() bool { return len(t.columns) > 0 }

func (t *table) missingError() error {
	return fmt.Errorf("there is no table %q; create it, or set create_table", t.name)
}

func (w *rowWriter) table(name string) (*table, error) {
	folded := w.db.dialect.fold(name)
	if known := w.tables[folded]; known != nil {
		return known, nil
	}
	t := &table{name: name, columns: map[string]column{}}
	w.tables[folded] = t
	return t, w.readColumns(t)
}

func (w *rowWriter) readColumns(t *table) error {
	columns, err := w.db.dialect.columns(w.tx, t.name)
	for _, c := range columns {
		t.columns[w.db.dialect.fold(c.name)] = c
	}
	return err
}

// keyPositions returns where the keys stand among the fields, or why no row can be made of those.
func (w *rowWriter) keyPositions(fields []value.Field) (keys []int, err error) {
	if len(fields) == 0 {
		return nil, errors.New("the record has no fields")
	}
	positions := make(map[string]int, len(fields))
	for i, f := range fields {
		folded := w.db.dialect.fold(f.Name)
		if other, taken := positions[folded]; taken {
			return nil, fmt.Errorf("the fields %q and %q would share a column", fields[other].Name, f.Name)
		}
		if strings.ContainsRune(f.Name, 0) {
			return nil, fmt.Errorf("the name of the field %q holds a NUL character", f.Name)
		}
		positions[folded] = i
	}
	for _, key := range w.config.Keys {
		at, present := positions[w.db.dialect.fold(key)]
		if !present {
			return nil, fmt.Errorf("the record lacks the key %q", key)
		}
		keys = append(keys, at)
	}
	return keys, nil
}

// provideColumns creates the table, or adds the columns that it lacks.
func (w *rowWriter) provideColumns(t *table, fields []value.Field) (refusal, err error) {
	dialect := w.db.dialect
	var definitions []string
	for _, f := range fields {
		if _, exists := t.columns[dialect.fold(f.Name)]; exists {
			continue
		}
		if f.Type == value.Any {
			f.Type, _ = w.setup.Fields.Lookup(f.Name)
		}
		definitions = append(definitions, strings.TrimSpace(dialect.quote(f.Name)+" "+dialect.columnType(f.Type)))
	}
	if len(definitions) == 0 {
		return nil, nil
	}
	statement := joinEach(definitions, "; ", func(definition string) string {
		return "ALTER TABLE " + dialect.quote(t.name) + " ADD " + definition
	})
	if !t.exists() {
		if len(w.config.Keys) > 0 {
			definitions = append(definitions, "PRIMARY KEY ("+joinEach(w.config.Keys, ", ", dialect.quote)+")")
		}
		statement = "CREATE TABLE " + dialect.quote(t.name) + " (" + strings.Join(definitions, ", ") + ")"
	}
	// A record that is too wide must not use up the table's columns on its way to failure.
	refusal, err = w.allOrNothing(func() error { _, err := w.tx.Exec(statement); return err })
	if err != nil || refusal != nil {
		return refusal, err
	}
	return nil, w.unavailable(w.readColumns(t))
}
