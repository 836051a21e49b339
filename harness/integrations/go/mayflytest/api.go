package mayflytest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
)

type answer struct{ Name, URL, Message, Error string }

// lease takes a database from MAYFLY_API. It is held by one HTTP connection, so it is given back even
// if the process dies.
func lease(t testing.TB, origin Origin) (string, error) {
	scheme, rest, _ := strings.Cut(os.Getenv("MAYFLY_API"), "://")
	place, token, _ := strings.Cut(rest, "/")
	network := "tcp"
	if scheme == "http+unix" {
		network = "unix"
		place, _ = url.PathUnescape(place)
	}
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial(network, place)
	}}
	ask := func(method, path string, query url.Values) (result answer, err error) {
		for name := range query {
			if query.Get(name) == "" {
				query.Del(name)
			}
		}
		encoded := strings.ReplaceAll(query.Encode(), "+", "%20")
		request, err := http.NewRequest(method, "http://mayfly/"+token+"/databases"+path+"?"+encoded, nil)
		if err != nil {
			return result, err
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return result, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && len(body) > 0 {
			err = json.Unmarshal(body, &result)
		}
		if result.Error != "" {
			err = errors.New(result.Error)
		}
		return result, err
	}

	t.Cleanup(transport.CloseIdleConnections)
	leased, err := ask("POST", "", url.Values{"database": {origin.Database}, "from": {origin.State}, "until": {"close"}})
	if err != nil {
		return "", err
	}
	t.Cleanup(func() {
		query := url.Values{}
		if t.Failed() {
			query.Set("keep", t.Name())
		}
		if kept, err := ask("DELETE", "/"+url.PathEscape(leased.Name), query); err != nil {
			t.Errorf("mayfly: %v", err)
		} else if kept.Message != "" {
			t.Logf("mayfly: %s", kept.Message)
		}
	})
	// lib/pq asks for TLS unless it is told otherwise.
	return leased.URL + "?sslmode=disable", nil
}
