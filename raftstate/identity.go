package raftstate

import (
	"cmp"
	"context"

	"github.com/google/uuid"
)

// Authority is the cluster's certificate authority and its join secret. Callers must not change it.
type Authority struct {
	// Certificate is in DER, and Key in PKCS #8.
	Certificate []byte `json:"certificate"`
	Key         []byte `json:"key"`
	JoinSecret  []byte `json:"join_secret"`
}

// identity is set once, field by field; later values are ignored.
type identity struct {
	ClusterID string     `json:"cluster_id,omitempty"`
	Authority *Authority `json:"authority,omitempty"`
}

func (c *identity) apply(t *tables) error {
	t.Identity = identity{cmp.Or(t.Identity.ClusterID, c.ClusterID), cmp.Or(t.Identity.Authority, c.Authority)}
	return nil
}

func (m *Member) identity() identity { return read(m, func(t *tables) identity { return t.Identity }) }

// ClusterID returns the cluster's random id. The first call mints it.
func (m *Member) ClusterID(ctx context.Context) (string, error) {
	if id := m.identity().ClusterID; id != "" {
		return id, nil
	}
	err := m.propose(ctx, command{SetIdentity: &identity{ClusterID: uuid.NewString()}})
	return m.identity().ClusterID, err
}

// Authority returns the cluster's authority, if it has one.
func (m *Member) Authority() (Authority, bool) {
	if authority := m.identity().Authority; authority != nil {
		return *authority, true
	}
	return Authority{}, false
}

// InitAuthority gives the cluster an authority unless it has one, and returns the one that it has.
func (m *Member) InitAuthority(ctx context.Context, authority Authority) (Authority, error) {
	err := m.propose(ctx, command{SetIdentity: &identity{ClusterID: uuid.NewString(), Authority: &authority}})
	authority, _ = m.Authority()
	return authority, err
}
