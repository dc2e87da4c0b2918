package node

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/node/serverconfig"
)

func TestPlainHTTPOnlyOnLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:1": false, "127.8.0.1:1": false, "[::1]:1": false, "0.0.0.0:1": true, "[::]:1": true, "192.0.2.1:1": true, "[fe80::1]:1": true,
	} {
		bound := net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address))
		require.Equal(t, want, needsTLS(bound, nil), address)
		require.True(t, needsTLS(bound, &serverconfig.TLS{}))
	}
}

func TestCertificateNamesWhatClientsCanCall(t *testing.T) {
	for _, everywhere := range []string{"", "0.0.0.0", "::"} {
		names := certificateNames(everywhere, nil)
		require.NotContains(t, names, everywhere)
		require.Subset(t, names, []string{"localhost", "127.0.0.1", "::1"})
	}
	require.Equal(t, []string{"weir.example", "192.0.2.1"}, certificateNames("192.0.2.1", []string{"weir.example", "weir.example"})[:2])
}
