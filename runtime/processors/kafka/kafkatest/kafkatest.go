// Package kafkatest gives a test a broker: the one that WEIR_TEST_KAFKA names, or else a fake.
package kafkatest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Broker is a Kafka cluster on loopback.
type Broker struct {
	Address string
	// Session is about the shortest session_timeout that it allows.
	Session string
	// Fake is nil for a real broker. While Down is set, a fake hangs up on every request.
	Fake *kfake.Cluster
	Down atomic.Bool

	t      testing.TB
	prefix string
}

// New prefers the real broker.
func New(t testing.TB) *Broker {
	if address := os.Getenv("WEIR_TEST_KAFKA"); address != "" {
		t.Log("using the broker at", address)
		return &Broker{Address: address, t: t, prefix: rand.Text()[:8] + ".", Session: "6s"}
	}
	return NewFake(t)
}

// NewFake is for a test that makes the broker fail.
func NewFake(t testing.TB, options ...kfake.Opt) *Broker {
	fake, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	b := &Broker{Address: fake.ListenAddrs()[0], Fake: fake, t: t, prefix: "test.", Session: "1500ms"}
	fake.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		if fake.KeepControl(); b.Down.Load() {
			return nil, errors.New("down"), true
		}
		return nil, nil, false
	})
	return b
}

// Service declares service.bus, whose topics no other test has.
func (b *Broker) Service(settings ...string) string {
	return fmt.Sprintf("service \"kafka\" \"bus\" {\nbrokers = [%q]\ntopic_prefix = %q\nsession_timeout = %q\n%s\n}\n",
		b.Address, b.prefix, b.Session, strings.Join(settings, "\n"))
}

// Client lasts until the test ends.
func (b *Broker) Client() (*kgo.Client, *kadm.Client) {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Address), kgo.DisableClientMetrics(), kgo.MetadataMinAge(10*time.Millisecond))
	require.NoError(b.t, err)
	b.t.Cleanup(client.Close)
	return client, kadm.NewClient(client)
}
