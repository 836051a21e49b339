package mayflytest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"
)

type answer struct {
	Name, Host, User, Password, Message, Error string
	Port                                       int
}

// address builds a URL that net/url can parse, which it cannot with a socket's folder as the host.
func (leased answer) address() string {
	port := strconv.Itoa(leased.Port)
	// lib/pq asks for TLS unless it is told otherwise.
	query := url.Values{"sslmode": {"disable"}}
	address := url.URL{Scheme: "postgresql", User: url.UserPassword(leased.User, leased.Password), Path: "/" + leased.Name}
	if strings.HasPrefix(leased.Host, "/") {
		query.Set("host", leased.Host)
		query.Set("port", port)
	} else {
		address.Host = net.JoinHostPort(leased.Host, port)
	}
	address.RawQuery = encode(query)
	return address.String()
}

// encode leaves out empty values, and writes a space as libpq and mayfly read it.
func encode(query url.Values) string {
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return strings.ReplaceAll(query.Encode(), "+", "%20")
}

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
		request, err := http.NewRequest(method, "http://mayfly/"+token+"/databases"+path+"?"+encode(query), nil)
		if err != nil {
			return result, err
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return result, fmt.Errorf("%w; if MAYFLY_API is left from a server that has stopped, unset it", err)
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
	return leased.address(), nil
}
