package ca

import (
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/raftstate"
)

func load(t *testing.T, dir string) *CA {
	t.Helper()
	member, err := raftstate.Open(t.Context(), raftstate.Options{Dir: dir})
	require.NoError(t, err)
	authority, err := Load(t.Context(), member)
	require.NoError(t, err)
	require.NoError(t, member.Close())
	return authority
}

func chainOf(t *testing.T, certificate *tls.Certificate) (chain []*x509.Certificate) {
	t.Helper()
	for _, der := range certificate.Certificate {
		parsed, err := x509.ParseCertificate(der)
		require.NoError(t, err)
		chain = append(chain, parsed)
	}
	return chain
}

func TestServerCertificateRenewsUnderTheStoredAuthority(t *testing.T) {
	dir, roots := t.TempDir(), x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(load(t, dir).PEM()))
	authority, now := load(t, dir), time.Now()
	authority.now = func() time.Time { return now }
	get := authority.ServerCertificate("weir.example.com", "127.0.0.1")
	for range 10 {
		certificate, err := get(nil)
		require.NoError(t, err)
		again, _ := get(nil)
		require.Same(t, certificate, again)
		for host, valid := range map[string]bool{"weir.example.com": true, "127.0.0.1": true, "example.com": false} {
			_, err := certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: now})
			require.Equal(t, valid, err == nil, "%s: %v", host, err)
		}
		now = now.Add(Lifetime / 3)
	}
}

func TestOnlyANodeCertificateOfTheClusterNamesANode(t *testing.T) {
	authority, other := load(t, t.TempDir()), load(t, t.TempDir())
	token, err := ParseJoinToken(authority.JoinToken().String() + "\n")
	require.NoError(t, err)
	require.True(t, authority.Admits(token.Secret))
	require.False(t, other.Admits(token.Secret))
	_, err = ParseJoinToken(token.String()[:40])
	require.ErrorContains(t, err, "not a join token")

	node := Node{Name: "a.example", ID: "7"}
	own, _ := authority.NodeCertificate(node)()
	foreign, _ := other.NodeCertificate(node)()
	server, _ := authority.ServerCertificate("a.example")(nil)
	for _, verify := range []func([]*x509.Certificate) (Node, error){authority.VerifyNode, token.VerifyNode} {
		got, err := verify(chainOf(t, own))
		require.NoError(t, err)
		require.Equal(t, node, got)
		for _, chain := range [][]*x509.Certificate{nil, chainOf(t, server), chainOf(t, foreign), {foreign.Leaf, authority.certificate}} {
			_, err = verify(chain)
			require.Error(t, err)
		}
	}
}
