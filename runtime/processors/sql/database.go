// Package sql holds the sql service, and the processors that use it.
package sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

var plannedSchemes = []string{"postgres", "postgresql", "mysql", "mariadb", "sqlserver"}

type databaseConfig struct {
	URL schema.Secret `weir:"url,required" literal:"url" doc:"Where the database is: sqlite:PATH. A missing file and its directory are made."`
}

func (c *databaseConfig) Validate(schema.Surroundings) []schema.Problem {
	if c.URL.Value == "" { // it holds a reference, and is checked when the node has resolved it
		return nil
	}
	if _, err := dialectFor(c.URL.Value, component.Setup{}); err != nil {
		return []schema.Problem{{Property: "url", Detail: "This URL cannot be used: " + err.Error() + "."}}
	}
	return nil
}

// dialectFor never repeats the URL in an error, since it may hold a password.
func dialectFor(url string, setup component.Setup) (dialect, error) {
	scheme, rest, _ := strings.Cut(url, ":")
	switch {
	case scheme == "sqlite":
		return newSQLite(rest, setup)
	case slices.Contains(plannedSchemes, scheme):
		return nil, fmt.Errorf("%s is not supported yet, only sqlite:PATH is", scheme)
	}
	return nil, errors.New("its scheme is missing or not supported yet; write sqlite:PATH")
}

// DatabaseDefinition declares the sql service.
func DatabaseDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "sql",
		Role:    schema.Resource,
		Summary: "A SQL database that processors share.",
		Doc: "SQLite is the only database so far. Each commit is synced to disk, foreign keys are enforced, and " +
			"the file's journal mode is left as it is. While another program holds the database's lock, data " +
			"stays queued.",
		Example: example,
	}, newDatabase)
}

// Database is a running sql service. It connects when it is first used.
type Database struct {
	address string
	dialect dialect
	pool    *sql.DB
}

func newDatabase(config *databaseConfig, setup component.Setup) (*Database, error) {
	dialect, err := dialectFor(config.URL.Value, setup)
	if err != nil {
		return nil, fmt.Errorf("the url cannot be used: %w", err)
	}
	pool, err := dialect.open()
	return &Database{setup.Address, dialect, pool}, err
}

// Close closes the connections.
func (db *Database) Close() error { return db.pool.Close() }

func (db *Database) begin(ctx context.Context) (*sql.Tx, error) {
	if err := db.dialect.makeReachable(); err != nil {
		return nil, err
	}
	return db.pool.BeginTx(ctx, nil)
}
