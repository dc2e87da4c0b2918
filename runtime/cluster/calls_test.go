package cluster

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/raftstate"
)

func (l *lab) serveDigests() {
	l.prepare = func(n *Node) {
		n.Handle("POST /digest", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			sum := sha256.New()
			_, _ = io.Copy(sum, r.Body)
			fmt.Fprintf(w, "%s to %s: %x", Caller(r), n.Name(), sum.Sum(nil))
		}))
	}
}

func (l *lab) digest(from *Node, to string, body []byte) (status int, text string, err error) {
	request, err := http.NewRequest(http.MethodPost, "/digest", bytes.NewReader(body))
	require.NoError(l, err)
	response, err := from.Do(l.Context(), to, request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

func TestNodesCallEachOtherByName(t *testing.T) {
	l := newLab(t)
	l.serveDigests()
	nodes, body := l.form(2), bytes.Repeat([]byte("flowfile"), 1<<18)
	for _, from := range nodes {
		for _, to := range nodes {
			_, text, err := l.digest(from, to.Name(), body)
			require.NoError(t, err)
			require.Equal(t, fmt.Sprintf("%s to %s: %x", from.Name(), to.Name(), sha256.Sum256(body)), text)
		}
	}
	_, _, err := l.digest(nodes[0], "nobody", nil)
	require.ErrorIs(t, err, raftstate.ErrNoNode)
}

func TestOnlyMembersGetPastThePort(t *testing.T) {
	l := newLab(t)
	l.serveDigests()
	n, stranger := l.start("n0"), l.start("stranger")
	verify := n.CA().VerifyNode

	conn, err := stranger.connect(t.Context(), n.Address(), httpProtocol, nil, verify)
	require.NoError(t, err)
	require.Equal(t, http.StatusUnauthorized, statusOf(callOnce(t.Context(), conn, "/digest", nil, nil)))

	conn, err = stranger.connect(t.Context(), n.Address(), raftProtocol, nil, verify)
	require.NoError(t, err)
	_, err = conn.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
	require.NoError(t, conn.Close())

	for _, protocol := range []string{raftProtocol, httpProtocol} {
		conn, err = stranger.connect(t.Context(), n.Address(), protocol, stranger.port.certificate, verify)
		require.NoError(t, err)
		_, err = conn.Read(make([]byte, 1))
		require.ErrorContains(t, err, "bad certificate")
		require.NoError(t, conn.Close())
	}
}

func TestCloseEndsHandlersAndWaitsForThem(t *testing.T) {
	l := newLab(t)
	n, began, ended := l.start("n0"), make(chan struct{}), make(chan struct{})
	n.Handle("POST /digest", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(began)
		<-r.Context().Done()
		time.Sleep(l.timeout)
		close(ended)
	}))
	failure := make(chan error)
	go func() { _, _, err := l.digest(n, "n0", nil); failure <- err }()
	<-began
	l.kill("n0")
	require.True(t, closed(ended))
	require.Error(t, <-failure)
}
