package flowfile

import (
	"bytes"
	"encoding/binary"
)

const (
	prefixOwner     = 'o'
	prefixTotals    = 'q'
	prefixPage      = 'p'
	prefixState     = 's'
	prefixLive      = 'c'
	prefixReference = 'r'
	prefixHold      = 'h'

	keyStoreID  = "mid"
	keyCounters = "mcounters"

	numberBytes  = 8
	queueIDBytes = numberBytes + 1
)

// Owner is the stable id of a processor. Queues and state belong to it.
type Owner uint64

// Lane is one of an owner's queues.
type Lane byte

// QueueID names a queue.
type QueueID struct {
	Owner Owner
	Lane  Lane
}

func numberKey(prefix byte, n uint64) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 32), prefix), n)
}

func (id QueueID) key(prefix byte) []byte {
	return append(numberKey(prefix, uint64(id.Owner)), byte(id.Lane))
}

func readQueueID(key []byte) QueueID {
	return QueueID{Owner(binary.BigEndian.Uint64(key)), Lane(key[numberBytes])}
}

func ownerKey(name string) []byte { return append([]byte{prefixOwner}, name...) }

func stateKey(owner Owner, key string) []byte {
	return append(numberKey(prefixState, uint64(owner)), key...)
}

func referenceKey(segment, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64(numberKey(prefixReference, segment), sequence)
}

// prefixEnd returns the first key after all that start with prefix.
func prefixEnd(prefix []byte) []byte {
	end := bytes.Clone(prefix)
	for len(end) > 0 && end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}
