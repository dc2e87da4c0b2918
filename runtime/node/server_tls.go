package node

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/weir/weir/runtime/node/serverconfig"
)

// needsTLS goes by the address that was bound, whatever name led to it.
func needsTLS(bound net.Addr, settings *serverconfig.TLS) bool {
	tcp, ok := bound.(*net.TCPAddr)
	return settings != nil || !ok || !tcp.IP.IsLoopback()
}

// certificateNames lists what clients may call a server by. The first is the one to tell them.
func certificateNames(listenHost string, extra []string) (names []string) {
	names = slices.Clone(extra)
	if ip := net.ParseIP(listenHost); ip == nil || !ip.IsUnspecified() {
		names = append(names, listenHost)
	}
	host, _ := os.Hostname() // the other names have to do, here and below
	short, _, _ := strings.Cut(host, ".")
	names = append(names, host, short, "localhost", "127.0.0.1", "::1")
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			names = append(names, network.IP.String())
		}
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated || strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
	})
}

func loadCertificate(t *serverconfig.TLS) (*tls.Certificate, error) {
	var texts [2][]byte
	for i, path := range []string{t.CertFile, t.KeyFile} {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the API's certificate: %w", err)
		}
		texts[i] = bytes.TrimPrefix(text, []byte("\ufeff"))
	}
	certificate, err := tls.X509KeyPair(texts[0], texts[1])
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its key, both in PEM and without a password: %w", t.CertFile, t.KeyFile, err)
	}
	return &certificate, nil
}
