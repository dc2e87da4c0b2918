package sql

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/durable"
)

// EXTRA is FULL, and also syncs the removal of the journal, which is the commit.
// An immediate transaction waits for the lock at its start, where waiting is safe.
const sqliteOptions = "_pragma=busy_timeout(5000)&_pragma=synchronous(EXTRA)&_pragma=foreign_keys(1)&_txlock=immediate&_error_rc=1"

type sqlite struct{ path string }

func newSQLite(path string, setup component.Setup) (dialect, error) {
	switch {
	case path == "" || path == ":memory:":
		return nil, errors.New("a SQLite database needs a file, as in sqlite:data/readings.db")
	case strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///"):
		return nil, errors.New("a SQLite database has no host; write sqlite:relative/path or sqlite:/absolute/path")
	case strings.Contains(path, "?"):
		return nil, errors.New("a SQLite database takes no options after its path")
	}
	return sqlite{setup.Path(path)}, nil
}

func (s sqlite) open() (*sql.DB, error) {
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.path), "/"), RawQuery: sqliteOptions}
	pool, err := sql.Open("sqlite", name.String())
	if err == nil {
		pool.SetMaxOpenConns(1) // SQLite has one writer, and the pool queues them without polling
	}
	return pool, err
}

func (s sqlite) makeReachable() error {
	if _, err := os.Stat(s.path); err == nil {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(s.path), 0o777)
	for dir := range durable.Ancestors(filepath.Dir(s.path)) { // SQLite syncs only the database's own
		if err == nil {
			err = durable.SyncDirectory(dir)
		}
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok { // the path is part of a sensitive URL
		return fmt.Errorf("cannot make the database's directory: %w", named.Err)
	}
	return err
}

func (sqlite) quote(identifier string) string {
	return `"` + strings.ReplaceAll(identifier, `"`, `""`) + `"`
}

func (sqlite) fold(identifier string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, identifier)
}

func (sqlite) placeholder(int) string { return "?" }

func (sqlite) onConflict(keys, others []string) string {
	clause := " ON CONFLICT (" + strings.Join(keys, ", ") + ") DO "
	if len(others) == 0 {
		return clause + "NOTHING"
	}
	return clause + "UPDATE SET " + joinEach(others, ", ", func(name string) string { return name + " = excluded." + name })
}

func (sqlite) markers() markerStatements {
	return markerStatements{
		create: `CREATE TABLE IF NOT EXISTS ` + markerTable + ` (processor TEXT NOT NULL, batch TEXT NOT NULL,
  written INTEGER NOT NULL, outcome TEXT NOT NULL, PRIMARY KEY (processor, batch));
CREATE INDEX IF NOT EXISTS ` + markerTable + `_by_age ON ` + markerTable + ` (processor, written)`,
		find:   `SELECT outcome FROM ` + markerTable + ` WHERE processor = ? AND batch = ?`,
		insert: `INSERT INTO ` + markerTable + ` (processor, batch, written, outcome) VALUES (?, ?, ?, ?)`,
		prune: `DELETE FROM ` + markerTable + ` WHERE processor = ?1 AND written < min(?2,
  (SELECT written FROM ` + markerTable + ` WHERE processor = ?1 ORDER BY written DESC LIMIT 1 OFFSET ?3 - 1))`,
	}
}

func (sqlite) columns(tx *sql.Tx, table string) (columns []column, err error) {
	rows, err := tx.Query(`SELECT name, type FROM pragma_table_info(?)`, table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name, declared string
		if err := rows.Scan(&name, &declared); err != nil {
			return nil, err
		}
		columns = append(columns, column{name, affinityOf(declared).bind})
	}
	return columns, rows.Err()
}

// columnType avoids DECIMAL, whose affinity would round to a float. A column without
// a type stores each value as it is given.
func (sqlite) columnType(t value.Type) string {
	switch t {
	case value.Any:
		return ""
	case value.TypeInt:
		return "INTEGER"
	case value.TypeFloat:
		return "REAL"
	case value.TypeBool:
		return "BOOLEAN"
	case value.TypeBytes:
		return "BLOB"
	}
	return "TEXT"
}

func (sqlite) faultOf(err error) fault {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		switch failure.Code() & 0xff { // the higher bits refine the primary code
		case codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
			return rowFault
		case codes.SQLITE_ERROR:
			return tableFault
		}
	}
	return databaseFault
}
