package site

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/lang/schema"
)

// kind is the type of a message. Those that make up FlowFiles are binary, and the others JSON.
type kind byte

const (
	kindHello kind = iota + 1
	kindWelcome
	kindOffer
	kindProceed
	kindDecline
	kindFile
	kindContent
	kindVoid // takes back the FlowFile that is being sent
	kindEnd
	kindReady
	kindCommit
	kindKept
	kindRelease
	kindInquire
	kindAbsent
)

const (
	maxLanes      = 1 << 16
	maxNameBytes  = 64
	maxReasonText = 400
	// roomWait is the longest that a receiver holds an offer until it has room.
	roomWait = 2 * time.Second
)

type hello struct {
	Identity string `json:"identity"`
	// Processor is the sender's address in its project, for people.
	Processor string `json:"processor"`
}

type welcome struct {
	Identity string `json:"identity"`
	terms
}

// terms is what a receiver takes. A sender that heeds them is spared sending what would be refused.
type terms struct {
	Carries graph.Payload `json:"carries"`
	MaxSize schema.Size   `json:"max_size"`
}

func (t terms) check(isRecords bool, size int64) error {
	switch {
	case isRecords && t.Carries != graph.Records:
		return errors.New(`the FlowFile holds records, and the receiver takes bytes; give send_weir a writer, or receive_weir carries = "records"`)
	case !isRecords && t.Carries == graph.Records:
		return errors.New(`the FlowFile holds bytes, and the receiver takes records; give send_weir a reader, or receive_weir carries = "bytes"`)
	case size > int64(t.MaxSize):
		return fmt.Errorf("the FlowFile is larger than the receiver's max_size of %d bytes", t.MaxSize)
	}
	return nil
}

// ticket names a batch, in an offer or an inquiry.
type ticket struct {
	Lane  int    `json:"lane"`
	Batch string `json:"batch"`
}

type offer struct {
	ticket
	// Wait asks the receiver to wait a little for room.
	Wait bool `json:"wait,omitempty"`
}

// decline says that the receiver keeps nothing of the batch.
type decline struct {
	Reason string `json:"reason"`
	// Full says that nothing is wrong, and that the connection serves on.
	Full bool `json:"full,omitempty"`
}

func (d *decline) Error() string { return fmt.Sprintf("%.*s", maxReasonText, d.Reason) }

type ready struct {
	// Refused holds reasons, by the place of a FlowFile among those sent.
	Refused map[int]string `json:"refused,omitempty"`
}

// say sends a message at once.
func (l *link) say(k kind, message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	l.write(k, body)
	return l.flush()
}

// await reads a message of the given kind into message, unless that is nil. A decline is an error.
func (l *link) await(wanted kind, message any, wait time.Duration) error {
	l.allow(wait)
	k, body, err := l.read()
	switch {
	case err != nil:
		return err
	case k == kindDecline:
		declined := &decline{}
		if err := decode(body, declined); err != nil {
			return err
		}
		return declined
	case k == kindAbsent && wanted == kindKept:
		return errAbsent
	case k != wanted:
		return malformed(fmt.Sprintf("it sent message %d in place of %d", k, wanted))
	case message == nil:
		return nil
	}
	return decode(body, message)
}

var errAbsent = errors.New("the receiver does not have the batch")

func decode(body []byte, message any) error {
	if json.Unmarshal(body, message) != nil {
		return malformed("a message cannot be read")
	}
	return nil
}

// isName reports whether an identity or a batch id is fit for a key and a message.
func isName(text string) bool {
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || c == '/' {
			return false
		}
	}
	return text != "" && len(text) <= maxNameBytes
}
