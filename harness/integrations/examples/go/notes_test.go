// go test ./...

package notes

import (
	"database/sql"
	"fmt"
	"testing"

	"example.com/mayfly/mayflytest"
	_ "github.com/lib/pq"
)

func TestNotes(t *testing.T) {
	for attempt := 0; attempt < 4; attempt++ {
		t.Run(fmt.Sprint(attempt), func(t *testing.T) {
			t.Parallel()
			db, err := sql.Open("postgres", mayflytest.URL(t))
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			var body string
			if err := db.QueryRow("DELETE FROM notes RETURNING body").Scan(&body); body != "seeded" {
				t.Fatal(body, err)
			}
		})
	}
}
