package client_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/api/client"
	"github.com/weir/weir/runtime/control"
)

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"": "http://127.0.0.1:7470", ":80": "http://127.0.0.1:80", "localhost": "http://localhost:7470", "[::1]:9": "http://[::1]:9",
		"weir.example": "https://weir.example:7470", "192.0.2.1:9\r\n": "https://192.0.2.1:9", "127.0.0.1.example:9": "https://127.0.0.1.example:9",
		"HTTPS://weir.example/team/": "https://weir.example/team",
	} {
		c, err := client.New(client.Options{Address: address})
		require.NoError(t, err)
		require.Equal(t, want, c.Address())
	}
	for address, want := range map[string]string{
		"http://weir.example:7470": "plain text", "http://localhost.example": "plain text", "http://0.0.0.0:7470": "plain text",
		"ftp://a": "not a server's address", "a:b": "not a server's address", "https://": "not a server's address", "https://u:hunter2@a": "WEIR_TOKEN",
	} {
		_, err := client.New(client.Options{Address: address})
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func serve(t *testing.T, begin func(*httptest.Server), handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handle)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	begin(server)
	t.Cleanup(server.Close)
	return server
}

func list(t *testing.T, o client.Options) error {
	c, err := client.New(o)
	if err == nil {
		defer func() { require.NoError(t, c.Close()) }()
		_, err = c.Projects(t.Context())
	}
	return err
}

func TestFailuresNameTheirCure(t *testing.T) {
	handle := func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/page"):
			_, _ = io.WriteString(w, "<html>")
		case strings.HasPrefix(r.URL.Path, "/other"):
			http.NotFound(w, r)
		case r.Header.Get("Authorization") != "Bearer weir_A":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = io.WriteString(w, "[]")
		}
	}
	plain, secure, gone := serve(t, (*httptest.Server).Start, handle), serve(t, (*httptest.Server).StartTLS, handle), serve(t, (*httptest.Server).Start, handle)
	gone.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	text := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	require.NoError(t, os.WriteFile(authority, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
	secureHost := secure.Listener.Addr().String()

	for want, o := range map[string]client.Options{
		"nothing listens":         {Address: gone.URL},
		"set WEIR_TOKEN":          {Address: plain.URL},
		"saved as UTF-16":         {Address: plain.URL, Token: "w\x00e\x00"},
		"set WEIR_CA_CERT":        {Address: secure.URL},
		"no such file":            {Address: secure.URL, CACert: authority + "x"},
		"not its content":         {Address: secure.URL, CACert: text},
		"tls { names }":           {Address: strings.Replace(secure.URL, "127.0.0.1", "localhost", 1), CACert: authority},
		"speaks TLS; use https:":  {Address: "http://" + secureHost},
		"does not speak TLS":      {Address: "https://" + plain.Listener.Addr().String()},
		"not that of a weir":      {Address: plain.URL + "/page"},
		"404 Not Found, and not ": {Address: plain.URL + "/other"},
	} {
		err := list(t, o)
		require.ErrorContains(t, err, want)
		require.NotEqual(t, control.NotFound, control.KindOf(err))
	}
	require.NoError(t, list(t, client.Options{Address: secureHost, Token: "\ufeffweir_A\r\n", CACert: authority}), "loopback without a scheme may be TLS")
}

func TestTokenFollowsNoRedirect(t *testing.T) {
	other := serve(t, (*httptest.Server).Start, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	first := serve(t, (*httptest.Server).Start, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP)
	require.ErrorContains(t, list(t, client.Options{Address: first.URL, Token: "weir_A"}), "redirects to")
}
