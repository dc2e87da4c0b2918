package site

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/processortest"
)

func requireDelivered(t *testing.T, s *sender, d *processortest.Delivery) {
	t.Helper()
	require.NoError(t, d.Attempt(t, s))
	require.Empty(t, d.Failed)
	require.Equal(t, d.Batch, d.Delivered)
}

// inDoubt returns a batch that a station has kept, without its sender having heard of that.
func inDoubt(t *testing.T, hub *station) *processortest.Delivery {
	d := delivery("in doubt")
	hub.with(func() { hub.crashAt = func(committed bool) bool { return committed } })
	processortest.RequireUnavailable(t, d.Attempt(t, newTestSender(t, token, hub.at())), "has not confirmed")
	hub.with(func() { hub.crashAt = nil })
	hub.boot.stop()
	return d
}

func TestWhatIsNoReceiverPinsNothing(t *testing.T) {
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	for address, message := range map[string]string{
		nowhere(t):                      "refused",
		plain.Listener.Addr().String():  "is not a receive_weir",
		secure.Listener.Addr().String(): "is not a receive_weir",
	} {
		s, d := newTestSender(t, token, address), delivery("a")
		processortest.RequireUnavailable(t, d.Attempt(t, s), message)
		require.Nil(t, d.Note)
		require.ErrorContains(t, s.Check(t.Context()), address)
	}
}

func TestAWrongTokenIsNamedAtBothEnds(t *testing.T) {
	hub, d := newStation(t, "hub"), delivery("a")
	processortest.RequireUnavailable(t, d.Attempt(t, newTestSender(t, otherToken, hub.at())), "it refuses the token")
	require.Nil(t, d.Note)
	require.Contains(t, hub.log.String(), "the sender at 127.0.0.1 is turned away: its token")
}

func TestBothTokensServeDuringARotation(t *testing.T) {
	hub := newStation(t, "hub", func(c *receiveConfig) { c.SecondToken.Value = otherToken })
	for _, secret := range []string{token, otherToken} {
		s := newTestSender(t, secret, hub.at())
		require.NoError(t, s.Check(t.Context()))
		requireDelivered(t, s, delivery(secret))
	}
	require.Equal(t, []string{token, otherToken}, hub.texts())
}

func TestAShortTokenIsRefused(t *testing.T) {
	short := schema.Secret{Value: "hunter2"}
	_, err := newSender(&sendConfig{Token: short}, component.Setup{})
	require.ErrorIs(t, err, errShortToken)
	_, err = newReceiver(&receiveConfig{Token: schema.Secret{Value: token}, SecondToken: short}, component.Setup{})
	require.ErrorIs(t, err, errShortToken)
}

// The hint is sent in the clear, so knowing it must open nothing.
func TestTheHintAloneProvesNothing(t *testing.T) {
	wrongKeys, err := tlsConfig(otherToken, senderRole, receiverRole)
	require.NoError(t, err)
	hub := newStation(t, "hub")
	s := newTestSender(t, token, hub.at())
	s.peers.tls.Certificates = wrongKeys.Certificates
	processortest.RequireUnavailable(t, delivery("a").Attempt(t, s), "cannot send to")
	require.Empty(t, hub.texts())

	impostor := pretend(t, func(config *tls.Config) { config.Certificates = wrongKeys.Certificates }, func(io.ReadWriter) {})
	processortest.RequireUnavailable(t, delivery("a").Attempt(t, newTestSender(t, token, impostor)), errWrongKey.Error())
}

// pretend answers one connection in the place of a receiver.
func pretend(t *testing.T, change func(*tls.Config), answer func(io.ReadWriter)) (address string) {
	config, err := tlsConfig(token, receiverRole, senderRole)
	require.NoError(t, err)
	change(config)
	port, err := tls.Listen("tcp", "127.0.0.1:0", config)
	require.NoError(t, err)
	go func() {
		defer func() { _ = port.Close() }()
		if conn, err := port.Accept(); err == nil {
			answer(conn)
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	return port.Addr().String()
}

func TestAnotherVersionIsNamedAtBothEnds(t *testing.T) {
	newer := binary.BigEndian.AppendUint32([]byte(magic), version+1)
	const message = "it speaks version 2 of the site-to-site protocol, and this weir version 1"
	address := pretend(t, func(*tls.Config) {}, func(conn io.ReadWriter) { _, _ = conn.Write(newer) })
	s := newTestSender(t, token, address)
	processortest.RequireUnavailable(t, delivery("a").Attempt(t, s), message)

	hub := newStation(t, "hub")
	conn, err := tls.Dial("tcp", hub.at(), s.peers.tls)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	_, err = conn.Write(newer)
	require.NoError(t, err)
	await(t, func() bool { return strings.Contains(hub.log.String(), message) })
}

func TestBatchesTakeTurnsAmongThoseWithRoom(t *testing.T) {
	a, b, full := newStation(t, "a"), newStation(t, "b"), newStation(t, "full")
	full.with(func() { full.full = true })
	s, warnings := newTestSender(t, token, a.at(), nowhere(t), full.at(), b.at()), &lines{}
	s.log = warnings.logger()
	for range 12 {
		requireDelivered(t, s, delivery("x"))
	}
	require.Len(t, append(a.texts(), b.texts()...), 12)
	require.GreaterOrEqual(t, min(len(a.texts()), len(b.texts())), 3)
	require.Equal(t, 1, strings.Count(warnings.String(), "is passed over"), warnings.String())
}

func TestASenderSeesBackPressure(t *testing.T) {
	t.Parallel()
	hub, d := newStation(t, "hub"), delivery("a")
	hub.with(func() { hub.full = true })
	s := newTestSender(t, token, hub.at())
	processortest.RequireUnavailable(t, d.Attempt(t, s), "a queue downstream is full")
	require.Nil(t, d.Note)
	hub.with(func() { hub.full = false })
	requireDelivered(t, s, d)
}

func TestABatchInDoubtGoesOnlyToItsReceiverWhereverThatIs(t *testing.T) {
	hub, other := newStation(t, "hub"), newStation(t, "other")
	d := inDoubt(t, hub)
	processortest.RequireUnavailable(t, d.Attempt(t, newTestSender(t, token, other.at())), "unless it is back by")
	hub.start()
	requireDelivered(t, newTestSender(t, token, other.at(), hub.at()), d)
	require.Equal(t, []string{"in doubt"}, hub.texts())
	require.Empty(t, other.texts())
}

func TestAReceiverThatWasTakenOffTheListIsStillAsked(t *testing.T) {
	hub, other := newStation(t, "hub"), newStation(t, "other")
	hub.config.Address = hub.at()
	d := inDoubt(t, hub)
	hub.start()
	requireDelivered(t, newTestSender(t, token, other.at()), d)
	require.Equal(t, []string{"in doubt"}, hub.texts())
	require.Empty(t, other.texts())
}

func TestABatchIsGivenUpOnlyWhileItHoldsUpOthers(t *testing.T) {
	hub := newStation(t, "hub")
	d, address, now := inDoubt(t, hub), hub.at(), time.Now()
	attemptAfter := func(wait time.Duration) error {
		s := newTestSender(t, token, address) // the time outlives a restart
		now = now.Add(wait)
		s.now = func() time.Time { return now }
		return d.Attempt(t, s)
	}
	renewed := newStation(t, "renewed", func(c *receiveConfig) { c.Address = address })
	processortest.RequireUnavailable(t, attemptAfter(0), "or the same with a new data directory; unless it is back by")
	renewed.boot.stop()
	processortest.RequireUnavailable(t, attemptAfter(30*24*time.Hour), "no other receiver answers either")
	renewed.start()
	processortest.RequireUnavailable(t, attemptAfter(0), "unless it is back by")
	processortest.RequireUnavailable(t, attemptAfter(59*time.Minute), "unless it is back by")
	require.NoError(t, attemptAfter(time.Minute))
	require.ErrorContains(t, d.Failed[d.Batch[0]], "after 1h it is given up, and the FlowFile may have been delivered")
	require.Empty(t, renewed.texts())
}

func TestAnInquiryWaitsForTheAttemptThatItRaces(t *testing.T) {
	hub, d := newStation(t, "hub"), delivery("once")
	address, cutAll := balancer(t, hub.at, func() (bool, time.Duration) { return false, 0 })
	hub.with(func() {
		hub.beforeCommit = sync.OnceFunc(func() {
			cutAll()
			time.Sleep(100 * time.Millisecond)
		})
	})
	s := newTestSender(t, token, address)
	processortest.RequireUnavailable(t, d.Attempt(t, s), "has not confirmed")
	requireDelivered(t, s, d)
	require.Equal(t, []string{"once"}, hub.texts())
}

func TestAStoppingReceiverFinishesAPinnedBatch(t *testing.T) {
	hub, d := newStation(t, "hub"), delivery("a")
	var stopping sync.WaitGroup
	d.AfterIntend = func(n int) {
		if n == 1 {
			stopping.Go(hub.boot.stop)
			await(t, func() bool { return newTestSender(t, token, hub.at()).Check(t.Context()) != nil })
		}
	}
	requireDelivered(t, newTestSender(t, token, hub.at()), d)
	stopping.Wait()
	require.Zero(t, hub.markers())
}

func TestMarkersGoWhenTheyAreReleasedOrOld(t *testing.T) {
	t.Parallel()
	hub := newStation(t, "hub")
	inDoubt(t, hub)
	hub.state["gone/0"] = marker{Batch: "old", At: time.Now().Add(-2 * time.Hour)}.encode()
	hub.start()
	s := newTestSender(t, token, hub.at())
	s.peers.hello.Identity = "another"
	requireDelivered(t, s, delivery("a"))
	await(t, func() bool { return hub.markers() == 1 })
	hub.with(func() { require.Contains(t, string(hub.state["edge/0"]), `"processor":"plant.hub"`) })
}

type unreadable struct{ failure error }

func (unreadable) Size() int64 { return 1 << 20 }
func (u unreadable) Open() io.Reader {
	return io.MultiReader(strings.NewReader(strings.Repeat("x", 300_000)), failing(u))
}

type failing unreadable

func (f failing) Read([]byte) (int, error) { return 0, f.failure }

func TestWhatCannotBeSentFailsAloneAlsoAfterACrash(t *testing.T) {
	hub := newStation(t, "hub", func(c *receiveConfig) { c.MaxSize = 1 << 20 })
	d := delivery("first", strings.Repeat("x", 1<<20+1), "", "", "", "", "last")
	d.Batch[2].Content = component.Stored(unreadable{errors.New("a block is damaged")}, false)
	d.Batch[3].Content = component.Stored(unreadable{io.EOF}, false)
	d.Batch[4] = processortest.Records(t, "rows", nil, `{"a":1}`)
	d.Batch[5].Attrs = d.Batch[5].Attrs.With("big", strings.Repeat("x", component.MaxAttributeBytes+1))
	for range 2 {
		require.NoError(t, d.Attempt(t, newTestSender(t, token, hub.at())))
		for i, reason := range []string{"max_size", "a block is damaged", "EOF", "holds records", `"big" is larger`} {
			require.ErrorContains(t, d.Failed[d.Batch[i+1]], reason)
		}
		require.Len(t, d.Delivered, 2)
		require.Equal(t, []string{"first", "last"}, hub.texts())
	}
}

func TestTroubleWithTheSendersDiskKeepsTheBatch(t *testing.T) {
	hub, d := newStation(t, "hub"), delivery("first", "")
	d.Batch[1].Content = component.Stored(unreadable{component.Unavailable(errors.New("the disk is busy"))}, false)
	processortest.RequireUnavailable(t, d.Attempt(t, newTestSender(t, token, hub.at())), "the disk is busy")
	require.Nil(t, d.Note)
	require.Empty(t, hub.texts())
}

func TestALargeBatchIsSentInPartsAndCompressed(t *testing.T) {
	hub, text := newStation(t, "hub"), strings.Repeat("0123456789", 100_000)
	var chunks atomic.Int64
	address, _ := balancer(t, hub.at, func() (bool, time.Duration) { return chunks.Add(1) < 0, 0 })
	d := delivery(strings.Split(strings.Repeat(text+" ", 19)+text, " ")...)
	require.NoError(t, d.Attempt(t, newTestSender(t, token, address)))
	require.Equal(t, d.Batch[:maxBatchBytes/len(text)+1], d.Delivered)
	require.Len(t, hub.texts(), len(d.Delivered))
	require.Less(t, chunks.Load(), int64(maxBatchBytes/(32<<10)/2), "uncompressed, it takes twice as many reads at least")
}

func TestBatchesShrinkToWhatALineCarriesBetweenBreaks(t *testing.T) {
	hub := newStation(t, "hub")
	var chunks atomic.Int64
	address, _ := balancer(t,
		func() string { chunks.Store(0); return hub.at() },
		func() (bool, time.Duration) { return chunks.Add(1) > 40, 0 }) // 1.3 MB at most
	want := make([]string, 200)
	for i := range want {
		noise := make([]byte, 10_000)
		_, _ = rand.Read(noise)
		want[i] = string(noise)
	}
	s, d := newTestSender(t, token, address), delivery(want...)
	for attempt := 0; len(d.Batch) > 0; attempt++ {
		require.Less(t, attempt, 1000)
		if d.Attempt(t, s) == nil {
			d.Batch, d.Note = d.Batch[len(d.Delivered):], nil
		}
	}
	require.True(t, slices.Equal(want, hub.texts()))
}
