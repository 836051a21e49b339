// database/sql replaces a broken connection in silence, which only the setting would show.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/lib/pq"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func expect(row *sql.Row, expected string) {
	var value string
	if err := row.Scan(&value); err != nil || value != expected {
		log.Fatalf("got %q and the error %v, not %q", value, err, expected)
	}
}

func main() {
	pool := must(sql.Open("postgres", os.Getenv("DATABASE_URL")+"?sslmode=disable"))
	pool.SetMaxOpenConns(3)
	pool.SetMaxIdleConns(3)
	begin := func() *sql.Tx { return must(pool.BeginTx(context.Background(), nil)) }
	for _, transaction := range []*sql.Tx{begin(), begin(), begin()} {
		must(transaction.Exec("SET app.tenant = 'kept'"))
		must(0, transaction.Commit())
	}
	look := must(pool.Prepare(
		"SELECT concat_ws(' ', count(*), current_setting('app.tenant'), current_database()) FROM notes"))
	add := must(pool.Prepare("INSERT INTO notes (body) VALUES ($1) RETURNING id"))
	reset := must(pool.Prepare("SELECT mayfly_reset()"))
	for round := 0; round < 90; round++ {
		for index, transaction := range []*sql.Tx{begin(), begin(), begin()} {
			expect(transaction.Stmt(look).QueryRow(), fmt.Sprint(index+1, " kept test"))
			expect(transaction.Stmt(add).QueryRow("new"), fmt.Sprint(index+2))
			must(0, transaction.Commit())
		}
		if round%3 == 0 {
			must(pool.Exec("ALTER TABLE notes RENAME body TO changed"))
		}
		expect(reset.QueryRow(), "test")
	}
}
