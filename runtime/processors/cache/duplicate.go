package cache

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/processors/internal/fragment"
)

const (
	duplicate     = "duplicate"
	attrFirstSeen = "duplicate.of"
	// An id starts with this many characters that stand for its data directory.
	storeDigits = 18
)

// DuplicateDefinition declares detect_duplicate.
func DuplicateDefinition() component.Definition {
	return component.Define(schema.Spec{
		Type:    "detect_duplicate",
		Role:    schema.Transform,
		Summary: "Lets the first FlowFile with each key pass, and sets the later ones apart.",
		Doc: "Without a `cache`, each node remembers its own keys in the processor's state, where `weir state` shows and resets them. " +
			"To find duplicates across a cluster, balance the queue by the key, or name a shared cache. Processors with one cache see each other's keys.\n\n" +
			"A FlowFile is never a duplicate of itself, after a crash or when it comes round again.",
		Attributes: []schema.Attribute{{Name: attrFirstSeen, Doc: "On a duplicate, the id of the first FlowFile with its key."}},
		Relationships: []schema.Relationship{
			{Name: schema.Success, Doc: "FlowFiles whose key is new, or has been forgotten."},
			{Name: duplicate, Doc: "The others."},
			{Name: schema.Failure, Doc: "FlowFiles without a key."},
		},
		Example: `flow "orders" {
  processor "get_file" "inbox" { directory = "in" }

  processor "detect_duplicate" "once" {
    from = [inbox.success]
    ttl  = "7d"
    drop = ["duplicate"]
  }

  processor "put_file" "out" {
    from = [once.success]
    path = "out/{{ flowfile.id }}"
  }
}
`,
		ExampleTest: `test "the_same_content_passes_once" {
  given "orders.inbox" { content = "order 1" }
  given "orders.inbox" { content = "order 2" }
  given "orders.inbox" { content = "order 1" }

  expect "orders.out" { content = ["order 1", "order 2"] }
  expect "orders.once.duplicate" { content = ["order 1"] }
}
`,
	}, newDetector)
}

type detector struct {
	Key     *expression.Expr                `weir:"key" cursor:"true" doc:"What two duplicates have in common. Nil is a failure. By default it is the SHA-256 of the content."`
	Cache   schema.Service[component.Cache] `weir:"cache" service:"cache" doc:"Where the keys are remembered, under its ttl and max_size."`
	TTL     time.Duration                   `weir:"ttl" doc:"Without a cache, how long a key is remembered after its first FlowFile; 24 hours by default."`
	MaxSize schema.Size                     `weir:"max_size" doc:"Without a cache, the memory for keys; by default 256 MB, which is over a million keys, and at most 32 MB if it runs on one node of a cluster. Beyond it the oldest are forgotten, with a warning."`

	// prefix keeps the values of an earlier key expression, in its own state, from being taken for this one's.
	prefix string
}

func (c *detector) Validate(schema.Surroundings) []schema.Problem {
	if c.Cache.Named && (c.TTL > 0 || c.MaxSize > 0) {
		return []schema.Problem{{Property: "cache", Detail: "A cache has its own ttl and max_size. Set them there."}}
	}
	return nil
}

func newDetector(c *detector, setup component.Setup) (component.Holder, error) {
	if c.Cache.Instance == nil {
		c.Cache.Instance = setup.Caches.Own(component.CacheLimits{TTL: cmp.Or(c.TTL, defaultTTL), MaxSize: cmp.Or(int64(c.MaxSize), defaultSize)})
		if c.Key != nil {
			c.prefix = fmt.Sprintf("%08x:", uint32(xxhash.Sum64String(c.Key.Source())))
		}
	}
	return c, nil
}

func (c *detector) Work(s component.HolderSession, batch []*component.FlowFile) error {
	keyOf := evaluating(s, c.Key)
	if c.Key == nil {
		hash := sha256.New()
		keyOf = func(f *component.FlowFile) (string, error) {
			hash.Reset()
			err := writeContent(hash, s, f)
			return hex.EncodeToString(hash.Sum(nil)), err
		}
	}
	files, keys := withKeys(s, batch, keyOf)
	for i, key := range keys {
		keys[i] = c.prefix + key
	}
	if _, err := s.Pin(c.Cache.Instance); err != nil {
		return err
	}
	firsts := make([][]byte, len(files))
	err := s.Update(c.Cache.Instance, keys, func(i int, old []byte) ([]byte, bool) {
		own := claimOf(files[i])
		if firsts[i] = nil; old != nil && !isSameFlowFile(old, own) {
			firsts[i] = old
		}
		return own, old == nil
	})
	if err != nil {
		return err
	}
	for i, f := range files {
		if firsts[i] == nil {
			s.Send(f, schema.Success, f.Attrs)
		} else {
			id, _, _ := bytes.Cut(firsts[i], []byte(" "))
			s.Send(f, duplicate, f.Attrs.With(attrFirstSeen, strings.ToValidUTF8(string(id), "?")))
		}
	}
	return nil
}

// claimOf is what a FlowFile leaves under its key: its id. One that came through a backed
// queue comes again under a new id when its node is lost, so a digest of what it keeps follows.
func claimOf(f *component.FlowFile) []byte {
	claim := []byte(f.ID.String())
	if f.Hold == 0 {
		return claim
	}
	digest := xxhash.New()
	fmt.Fprint(digest, f.Created)
	for name, value := range f.Attrs.All() {
		if name != fragment.AttrIdentifier && name != fragment.AttrParent { // which hold ids too
			fmt.Fprintf(digest, "%q%q", name, value)
		}
	}
	return strconv.AppendUint(append(claim, ' '), digest.Sum64(), 16)
}

func isSameFlowFile(first, own []byte) bool {
	firstID, firstDigest, _ := bytes.Cut(first, []byte(" "))
	id, digest, isBacked := bytes.Cut(own, []byte(" "))
	return bytes.Equal(firstID, id) || isBacked && bytes.Equal(firstDigest, digest) && !bytes.HasPrefix(firstID, id[:storeDigits])
}
