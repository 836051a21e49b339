// Package mayflytest gives each Go test a PostgreSQL database of its own, equal to the fixtures that
// the project's mayfly.yaml lists.
package mayflytest

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
)

// Origin says what a database is a copy of. The zero value is the main database's fixtures.
type Origin struct {
	Database string // One of `databases:` in mayfly.yaml.
	State    string // A state that mayfly_save() has saved.
}

// URL returns the address of a new database, which lasts until the test and its subtests have ended.
// It is safe under t.Parallel(). If the test fails, the database is kept, and the log says where.
func URL(t testing.TB) string {
	t.Helper()
	return URLOf(t, Origin{})
}

// URLOf is URL for a further database or a saved state.
func URLOf(t testing.TB, origin Origin) string {
	t.Helper()
	if err := Start(); err != nil {
		t.Fatalf("mayfly: %v", err)
	}
	watchProject.Do(showFixturesToTestCache)
	take := lease
	if os.Getenv("MAYFLY_API") == "" {
		take = nameAtGateway
	}
	address, err := take(t, origin)
	if err != nil {
		t.Fatalf("mayfly: %v", err)
	}
	return address
}

// nameAtGateway serves a mayfly elsewhere, which makes a database when a new name connects.
// DATABASE_URL may just as well be a developer's own server. That has no such name, so it gets an
// error and no harm.
func nameAtGateway(t testing.TB, origin Origin) (string, error) {
	gateway := os.Getenv("DATABASE_URL")
	address, err := url.Parse(gateway)
	if err != nil {
		return "", fmt.Errorf("DATABASE_URL is not a URL")
	}
	if origin.Database == "" {
		origin.Database = strings.TrimPrefix(address.Path, "/")
	}
	suffix := make([]byte, 6)
	if _, err := rand.Read(suffix); err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s__%x", origin.Database, suffix)
	address.Path = "/" + name
	state := ""
	if origin.State != "" {
		state = "'" + strings.ReplaceAll(origin.State, "'", "''") + "'"
	}
	if err := execute(address.String(), "SELECT mayfly_reset("+state+")"); err != nil {
		return "", fmt.Errorf("DATABASE_URL must lead to a mayfly's gateway: %w", err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("mayfly: its database is kept as %s", name)
		} else if err := execute(gateway, `DROP DATABASE "`+strings.ReplaceAll(name, `"`, `""`)+`" WITH (FORCE)`); err != nil {
			t.Errorf("mayfly: %v", err)
		}
	})
	return address.String(), nil
}

// execute uses the project's own driver, as this module depends on none.
func execute(address, statement string) error {
	for _, driver := range sql.Drivers() {
		if driver != "postgres" && driver != "pgx" {
			continue
		}
		db, err := sql.Open(driver, address)
		if err != nil {
			return err
		}
		defer db.Close()
		_, err = db.Exec(statement)
		return err
	}
	return fmt.Errorf("import lib/pq or pgx/stdlib in the tests")
}
