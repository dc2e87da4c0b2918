package ca

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"
)

const joinPrefix = "weirjoin_"

// ErrOtherCluster says that a peer is not of the cluster that a join token names.
var ErrOtherCluster = errors.New("it belongs to another cluster than the join token")

// JoinToken lets a node join a cluster, and tells it which cluster that is.
type JoinToken struct {
	// Fingerprint is the SHA-256 of the authority's certificate, in hex.
	Fingerprint string
	Secret      string
}

// JoinToken returns the cluster's join token.
func (c *CA) JoinToken() JoinToken {
	return JoinToken{fingerprint(c.certificate), string(c.joinSecret)}
}

// Admits says whether secret is the cluster's join secret.
func (c *CA) Admits(secret string) bool {
	return subtle.ConstantTimeCompare([]byte(secret), c.joinSecret) == 1
}

func fingerprint(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.Raw)
	return hex.EncodeToString(sum[:])
}

// String is the token as join.token holds it, with its secret.
func (t JoinToken) String() string { return joinPrefix + t.Fingerprint + "_" + t.Secret }

// ParseJoinToken reads what String wrote, with any white space around it.
func ParseJoinToken(text string) (JoinToken, error) {
	rest, prefixed := strings.CutPrefix(strings.TrimSpace(text), joinPrefix)
	sum, secret, _ := strings.Cut(rest, "_")
	if !prefixed || len(sum) != hex.EncodedLen(sha256.Size) || secret == "" {
		return JoinToken{}, errors.New("that is not a join token: take the whole of join.token, from the data directory of a member")
	}
	return JoinToken{sum, secret}, nil
}

// VerifyNode returns the node that a peer's chain names, if it is of the token's cluster.
func (t JoinToken) VerifyNode(chain []*x509.Certificate) (Node, error) {
	i := slices.IndexFunc(chain, func(c *x509.Certificate) bool { return fingerprint(c) == t.Fingerprint })
	if i < 0 {
		return Node{}, ErrOtherCluster
	}
	return verifyNode(chain[i], chain, time.Now())
}
