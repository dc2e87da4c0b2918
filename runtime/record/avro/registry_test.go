package avro

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/runtime/component"
	"github.com/weir/weir/runtime/record"
	"github.com/weir/weir/runtime/record/internal/formattest"
)

const (
	placeSchema = `{"type":"record","name":"Place","namespace":"geo","fields":[{"name":"zip","type":"string"}]}`
	visitSchema = `{"type":"record","name":"Visit","fields":[{"name":"id","type":"long"},{"name":"from","type":"geo.Place"},{"name":"to","type":["null","geo.Place"]}]}`
)

// fakeRegistry has placeSchema as id 1 and visitSchema, which refers to it, as id 2.
type fakeRegistry struct {
	*httptest.Server
	calls, status atomic.Int32
	added         atomic.Pointer[registered]
}

func newFakeRegistry(t *testing.T) *fakeRegistry {
	fake := &fakeRegistry{}
	place := &registered{ID: 1, Schema: placeSchema}
	visit := &registered{ID: 2, Schema: visitSchema, References: []reference{{"place", 1}}}
	fake.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fake.calls.Add(1)
		var posted registered
		_ = json.NewDecoder(r.Body).Decode(&posted)
		answers := map[string]*registered{
			"GET /schemas/ids/1": place, "GET /subjects/place/versions/1": place,
			"GET /schemas/ids/2": visit, "GET /subjects/visit/versions/latest": visit,
			"GET /schemas/ids/3": fake.added.Load(), "GET /schemas/ids/4": {Schema: "{}", SchemaType: "JSON"},
			"POST /subjects/new/versions": {ID: 3},
		}
		if posted.Schema == placeSchema {
			answers["POST /subjects/place"] = place
		}
		user, password, _ := r.BasicAuth()
		switch answer := answers[r.Method+" "+r.URL.Path]; {
		case user != "key" || password != "word":
			w.WriteHeader(http.StatusUnauthorized)
		case fake.status.Load() != 0:
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(int(fake.status.Load()))
		case answer == nil:
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, `{"error_code":40403,"message":"Schema not found"}`)
		default:
			if answer.ID == 3 {
				fake.added.Store(&posted)
			}
			_ = json.NewEncoder(w).Encode(answer)
		}
	}))
	t.Cleanup(fake.Close)
	return fake
}

func (fake *fakeRegistry) format(t *testing.T, properties with) record.Format {
	properties["registry"], properties["registry_username"] = fake.URL, "key"
	properties["registry_ca"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: fake.Certificate().Raw}))
	config := formattest.Config(t, Definition(), properties).(*Config)
	config.RegistryPassword.Value = "word"
	return formattest.Build(t, Definition(), config)
}

func classOf(err error) component.Class {
	class, _ := component.Classify(err)
	return class
}

func TestMessagesCarryTheIDOfTheirSchema(t *testing.T) {
	fake := newFakeRegistry(t)
	const place, visit = `{"zip":"01"}`, `{"id":1,"from":{"zip":"01"},"to":{"zip":"2"}}`
	looksUp := formattest.MustWrite(t, fake.format(t, with{"subject": "place", "schema": placeSchema}), formattest.Batch(t, place))
	require.Equal(t, "\x00\x00\x00\x00\x01\x0401", looksUp)
	latest := formattest.MustWrite(t, fake.format(t, with{"subject": "visit"}), formattest.Batch(t, visit))
	registers := formattest.MustWrite(t, fake.format(t, with{"subject": "new", "register": true}), formattest.Batch(t, `{"a":true}`))

	const rounds = 5000 // so that messages lie across the reader's windows
	fake.calls.Store(0)
	got := formattest.Read(fake.format(t, with{}), strings.Repeat(looksUp+latest+registers, rounds)).Clean(t)
	require.Equal(t, strings.Repeat(place+visit+`{"a":true}`, rounds), strings.Join(got, ""))
	require.EqualValues(t, 4, fake.calls.Load(), "three schemas and a reference")
}

func TestOnlyTheDatasFaultsAreBadData(t *testing.T) {
	fake := newFakeRegistry(t)
	f := fake.format(t, with{"subject": "visit"})
	for want, text := range map[string]string{
		"no schema with the id 9": "\x00\x00\x00\x00\x09", "a JSON schema, not Avro": "\x00\x00\x00\x00\x04",
		"not a Confluent message": `{"a":1}`, "cut short": "\x00\x00\x00\x00\x01\x040",
	} {
		err := formattest.Read(f, text).Err
		require.ErrorContains(t, err, want)
		require.Equal(t, component.ClassBadData, classOf(err))
	}
	_, err := formattest.Write(fake.format(t, with{"subject": "other", "schema": placeSchema}), nil, formattest.Batch(t))
	require.ErrorContains(t, err, "or set register")
	require.Equal(t, component.ClassUnavailable, classOf(err))

	const message = "\x00\x00\x00\x00\x02\x02\x00\x00"
	for _, status := range []int32{401, 404, 429, 500, 503} {
		fake.status.Store(status)
		class, wait := component.Classify(formattest.Read(f, message).Err)
		require.Equal(t, component.ClassUnavailable, class, status)
		require.Equal(t, 7*time.Second, wait)
		_, err := f.NewEncoder(record.Target{})
		require.Equal(t, component.ClassUnavailable, classOf(err), status)
	}
	fake.status.Store(0)
	require.Len(t, formattest.Read(f, message).Clean(t), 1)
	fake.Close()
	require.Equal(t, component.ClassUnavailable, classOf(formattest.Read(f, "\x00\x00\x00\x00\x03").Err))
}
