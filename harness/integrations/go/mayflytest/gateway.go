package mayflytest

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
)

// nameAtGateway serves a mayfly elsewhere, which makes a database when a new name connects.
// DATABASE_URL may just as well be a developer's own server. That has no such name, so it gets an
// error and no harm.
func nameAtGateway(t testing.TB, origin Origin) (string, error) {
	gateway, err := url.Parse(os.Getenv("DATABASE_URL"))
	if err != nil {
		return "", errors.New("DATABASE_URL is not a URL")
	}
	// The gateway has no TLS, and lib/pq asks for it unless it is told otherwise.
	query := gateway.Query()
	if query.Get("sslmode") == "" {
		query.Set("sslmode", "disable")
	}
	gateway.RawQuery = encode(query)
	addressOf := func(database string) string {
		address := *gateway
		address.Path = "/" + database
		return address.String()
	}

	if origin.Database == "" {
		origin.Database = strings.TrimPrefix(gateway.Path, "/")
	}
	suffix := make([]byte, 6)
	if _, err := rand.Read(suffix); err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s__go%x", origin.Database, suffix)
	if _, err := call(addressOf(name), "mayfly_reset", origin.State); err != nil {
		return "", fmt.Errorf("DATABASE_URL must lead to a mayfly's gateway: %w", err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			if kept, err := call(addressOf(name), "mayfly_keep", t.Name()); err != nil {
				t.Errorf("mayfly: %v", err)
			} else {
				t.Logf("mayfly: its database is kept as %s; open it with `psql \"${DATABASE_URL%%/*}/%[1]s\"`", kept)
			}
		}
		if _, err := call(addressOf("postgres"), "mayfly_drop", name); err != nil {
			t.Errorf("mayfly: %v", err)
		}
	})
	return addressOf(name), nil
}

// call runs a function of the gateway. It uses the project's own driver, as this module depends on none.
func call(address, function, argument string) (result string, err error) {
	for _, driver := range sql.Drivers() {
		if driver != "postgres" && driver != "pgx" {
			continue
		}
		db, err := sql.Open(driver, address)
		if err != nil {
			return "", err
		}
		defer db.Close()
		err = db.QueryRow("SELECT "+function+"($1)", argument).Scan(&result)
		return result, err
	}
	return "", errors.New("import lib/pq or pgx/stdlib in the tests")
}
