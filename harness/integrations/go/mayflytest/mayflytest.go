// Package mayflytest gives each Go test a PostgreSQL database of its own, equal to the fixtures that
// the project's mayfly.yaml lists.
package mayflytest

import (
	"os"
	"testing"
)

// Origin says what a database is a copy of. The zero value is the main database's fixtures.
type Origin struct {
	Database string // One of `databases:` in mayfly.yaml.
	State    string // A state that `mayfly save` or mayfly_save() has saved.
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
