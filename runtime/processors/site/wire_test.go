package site

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/processortest"
)

// tape is a connection that reads back what was written to it.
type tape struct {
	net.Conn
	bytes bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error)     { return t.bytes.Read(p) }
func (t *tape) Write(p []byte) (int, error)    { return t.bytes.Write(p) }
func (*tape) SetReadDeadline(time.Time) error  { return nil }
func (*tape) SetWriteDeadline(time.Time) error { return nil }

// packed returns the messages of a batch, uncompressed.
func packed(t testing.TB, carries graph.Payload, files ...*component.FlowFile) []byte {
	l := &link{conn: &tape{}}
	p := packer{to: l, terms: terms{carries, 1 << 30}, input: processortest.NewDelivery(), limit: maxBatchBytes}
	require.NoError(t, p.pack(files))
	require.Empty(t, p.failed)
	require.NoError(t, l.flush())
	var messages []byte
	for b, err := l.ReadByte(); err == nil; b, err = l.ReadByte() {
		messages = append(messages, b)
	}
	return messages
}

func unpacked(takes terms, messages []byte) (*unpacker, error) {
	l := &link{conn: &tape{}, unread: messages}
	u := &unpacker{from: l, into: &memoryContent{}, terms: takes, fields: map[string]value.Type{"n": value.TypeInt}}
	return u, u.unpack()
}

var (
	takesBytes   = terms{graph.Bytes, 1 << 20}
	takesRecords = terms{graph.Records, 1 << 20}
)

func sampleRecords(t testing.TB) *component.FlowFile {
	return processortest.Records(t, "rows", map[string]value.Type{"d": value.TypeDecimal, "at": value.TypeTimestamp},
		`{"n":1,"d":"12.340","at":"2027-01-01T00:00:00.123456+01:00"}`, `{"n":null,"list":[true,{"a":"b"}]}`)
}

// If this fails, nodes of the same protocol version no longer understand each other.
func TestTheMessagesOfThisVersion(t *testing.T) {
	f := sampleRecords(t)
	f.ID, f.Created = component.ID{Store: 1, Sequence: 2}, 3
	const want = "1 06290000000000000001000000000000000200000000000000030100000866696c656e616d6504726f7773076701020c0000016e0001640402617407" +
		"0b0000016e00046c69737400024a2d000000000112316431322e3334308704323032372d30312d30315430303a30303a30302e3132333435362b30313a3030" +
		"1500000001020089025b747275652c7b2261223a2262227d5d0900"
	require.Equal(t, want, fmt.Sprint(version, " ", hex.EncodeToString(packed(t, graph.Records, f))))
}

func TestAttributesArriveAsTheyAre(t *testing.T) {
	for seed := range uint64(20) {
		random, attrs := rand.New(rand.NewPCG(seed, 0)), component.Attrs{}
		var files []*component.FlowFile
		for i := range 100 {
			for range random.IntN(4) {
				if name := strings.Repeat("n", random.IntN(8)); random.IntN(3) == 0 {
					attrs = attrs.Without(name)
				} else {
					attrs = attrs.With(name, strings.Repeat("\xff", random.IntN(3)))
				}
			}
			files = append(files, &component.FlowFile{ID: component.ID{Store: seed, Sequence: uint64(i)}, Created: random.Int64(), Attrs: attrs})
		}
		u, err := unpacked(takesBytes, packed(t, graph.Bytes, files...))
		require.NoError(t, err)
		require.Len(t, u.arrivals, len(files))
		for i, f := range files {
			require.Equal(t, f.Attrs.With(attrSenderHost, "").With(attrSenderFlowFile, f.ID.String()).Map(), u.arrivals[i].Attrs.Map())
			require.Equal(t, f.Created, u.arrivals[i].Created)
		}
	}
}

func TestSharedAttributesAreSentOnceAndRemovedOnesNever(t *testing.T) {
	shared := component.Attrs{}.With("password", "hunter2").With("zone", "the same for all").Without("password")
	var files []*component.FlowFile
	for i := range 100 {
		files = append(files, &component.FlowFile{Attrs: shared.With("index", fmt.Sprint(i))})
	}
	messages := packed(t, graph.Bytes, files...)
	require.NotContains(t, string(messages), "hunter2")
	require.LessOrEqual(t, bytes.Count(messages, []byte("the same for all")), 2)
}

func TestAReceiverHoldsASenderToItsTerms(t *testing.T) {
	for reason, c := range map[string]struct {
		takes     terms
		carries   graph.Payload
		bad, good *component.FlowFile
	}{
		"max_size":    {terms{graph.Bytes, 3}, graph.Bytes, processortest.File("", "four"), processortest.File("", "one")},
		"holds bytes": {takesRecords, graph.Bytes, processortest.File("", ""), nil},
		`the field "n" is of type string, and the receiver's fields declare int`: {
			takesRecords, graph.Records, processortest.Records(t, "", nil, `{"n":1}`, `{"n":"1"}`), processortest.Records(t, "", nil, `{"n":2}`),
		},
		`the field "n" is not of the type that it claims`: {
			takesRecords, graph.Records, processortest.Records(t, "", map[string]value.Type{"n": value.TypeInt}, `{"n":"1,\"admin\":true"}`), sampleRecords(t),
		},
	} {
		files := []*component.FlowFile{c.bad}
		if c.good != nil {
			files = append(files, c.good)
		}
		u, err := unpacked(c.takes, packed(t, c.carries, files...))
		require.NoError(t, err)
		require.Len(t, u.refused, 1)
		require.Contains(t, u.refused[0], reason)
		if require.Len(t, u.arrivals, len(files)-1); c.good != nil {
			require.Equal(t, c.good.Size(), u.arrivals[0].Content.Size())
		}
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	one := packed(t, graph.Bytes, processortest.File("a", ""))
	_, err := unpacked(takesBytes, bytes.Repeat(one[:len(one)-2], maxBatchFiles+1))
	require.ErrorContains(t, err, "a batch is too large")

	_, err = unpacked(takesBytes, binary.AppendUvarint([]byte{byte(kindFile)}, maxMessageBytes+1))
	require.ErrorContains(t, err, "a message is too large")

	_, _, err = new(headerReader).read(make([]byte, fixedHeaderBytes+2*(maxAttributes+1)))
	require.ErrorContains(t, err, "more than 4096 attributes")

	bomb := compressor().EncodeAll(make([]byte, 100*blockBytes), nil)
	for message, block := range map[string][]byte{
		"a block is too large":           {0xff, 0xff, 0xff, 0xff},
		"a block cannot be decompressed": append(binary.BigEndian.AppendUint32(nil, uint32(len(bomb))), bomb...),
	} {
		_, _, err = (&link{conn: &tape{bytes: *bytes.NewBuffer(block)}}).read()
		require.ErrorContains(t, err, message)
	}
}

func TestATrickleIsCutOffAndASlowLineIsNot(t *testing.T) {
	for piece, isEnough := range map[int]bool{1000: false, blockBytes: true} {
		// This also makes the shared coders, whose channels must not belong to the bubble.
		messages := packed(t, graph.Bytes, processortest.File("a", strings.Repeat("x", 5*blockBytes)))
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			done := make(chan error)
			go func() {
				done <- (&unpacker{from: &link{conn: far}, into: &memoryContent{}, terms: takesBytes}).unpack()
			}()
			for l := (&link{conn: near}); len(messages) > 0 && l.broken == nil; messages = messages[min(piece, len(messages)):] {
				time.Sleep(stallTimeout * 3 / 4)
				l.add(messages[:min(piece, len(messages))])
				_ = l.flush()
			}
			require.Equal(t, isEnough, <-done == nil)
		})
	}
}

func FuzzBatch(f *testing.F) {
	f.Add(true, packed(f, graph.Records, sampleRecords(f), sampleRecords(f)))
	f.Add(false, packed(f, graph.Bytes, processortest.File("a", "one"), processortest.File("b", "")))
	f.Fuzz(func(t *testing.T, isRecords bool, messages []byte) {
		_, _, _ = (&link{conn: &tape{bytes: *bytes.NewBuffer(messages)}}).read() // as blocks, too
		u, err := unpacked(map[bool]terms{true: takesRecords, false: takesBytes}[isRecords], messages)
		if err != nil {
			return
		}
		for _, a := range u.arrivals {
			require.Equal(t, isRecords, a.Content.IsRecords())
			require.False(t, a.Attrs.Without(attrSenderHost).Without(attrSenderFlowFile).Exceeds(component.MaxAttributesBytes))
			_, batch, _ := a.Content.Parts()
			for r := range batch.All() {
				n, err := r.Field("n")
				require.NoError(t, err)
				require.Contains(t, []value.Type{value.Any, value.TypeInt}, value.TypeOf(n))
			}
		}
	})
}
