package ca

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"sync"
	"time"
)

// ServerCertificate returns a tls.Config's GetCertificate for the given DNS names and
// IP addresses. It issues the certificate at first use, and renews it by itself.
func (c *CA) ServerCertificate(hosts ...string) func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	template := x509.Certificate{
		Subject: pkix.Name{CommonName: "weir server"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if host != "" {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	current := c.renewing(template)
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return current() }
}

// renewing returns a certificate that has at least half of its life left. Its key is never stored.
func (c *CA) renewing(template x509.Certificate) func() (*tls.Certificate, error) {
	var mu sync.Mutex
	var current *tls.Certificate
	return func() (_ *tls.Certificate, err error) {
		mu.Lock()
		defer mu.Unlock()
		now := c.now()
		if current == nil || now.Before(current.Leaf.NotBefore) || current.Leaf.NotAfter.Sub(now) < Lifetime/2 {
			if current, err = c.issue(template, now); err != nil {
				return nil, fmt.Errorf("cannot issue a certificate: %w", err)
			}
		}
		return current, nil
	}
}

// issue adds the authority to the chain, for a newcomer that knows only its fingerprint.
func (c *CA) issue(template x509.Certificate, now time.Time) (*tls.Certificate, error) {
	key, err := newKey()
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = now.Add(-clockSkew), now.Add(Lifetime)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, &template, c.certificate, key.Public(), c.key)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der, c.certificate.Raw}, PrivateKey: key, Leaf: leaf}, err
}
