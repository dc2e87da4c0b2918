package raftstate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

var (
	// ErrTokenExists refuses a second token of one name, or with one hash.
	ErrTokenExists = errors.New("the token exists already")
	// ErrNoToken says that no token has a name.
	ErrNoToken = errors.New("no such token")
)

// Token is what the cluster knows of an API token: never its secret.
type Token struct {
	Name string `json:"name"`
	// Hash is a hash of the secret, as text. How it is made is the caller's choice.
	Hash    string    `json:"hash"`
	Created time.Time `json:"created"`
	// Expires is zero for a token that does not expire.
	Expires time.Time `json:"expires,omitzero"`
	By      string    `json:"by,omitempty"`
}

// Tokens returns all tokens, expired ones too, sorted by name.
func (m *Member) Tokens() []Token {
	return read(m, func(t *tables) []Token {
		return slices.SortedFunc(maps.Values(t.Tokens), func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
	})
}

// TokenByHash looks a token up. It is for the caller to check Expires.
func (m *Member) TokenByHash(hash string) (Token, bool) {
	token := read(m, func(t *tables) Token { return t.Tokens[hash] })
	return token, token.Name != ""
}

// CreateToken stores a token, or fails with ErrTokenExists. A zero Created means now.
func (m *Member) CreateToken(ctx context.Context, token Token) error {
	if token.Name == "" || token.Hash == "" {
		return errors.New("a token needs a name and a hash")
	}
	if token.Created.IsZero() {
		token.Created = time.Now().UTC()
	}
	return m.propose(ctx, command{CreateToken: (*createToken)(&token)})
}

// RevokeToken deletes a token, or fails with ErrNoToken.
func (m *Member) RevokeToken(ctx context.Context, name string) error {
	return m.propose(ctx, command{RevokeToken: &revokeToken{name}})
}

type createToken Token

func (c *createToken) apply(t *tables) error {
	for _, token := range t.Tokens {
		if token.Name == c.Name || token.Hash == c.Hash {
			return fmt.Errorf("%w: %q", ErrTokenExists, c.Name)
		}
	}
	t.Tokens[c.Hash] = Token(*c)
	return nil
}

type revokeToken struct {
	Name string `json:"name"`
}

func (c *revokeToken) apply(t *tables) error {
	for hash, token := range t.Tokens {
		if token.Name == c.Name {
			delete(t.Tokens, hash)
			return nil
		}
	}
	return fmt.Errorf("%w: %q", ErrNoToken, c.Name)
}
