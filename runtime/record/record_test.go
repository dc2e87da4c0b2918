package record_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/record"
)

var names = rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d", `e"`, "ü"}), rapid.ID[string])

var values = rapid.OneOf(
	rapid.Just[any](nil), rapid.Int().AsAny(), rapid.Bool().AsAny(), rapid.String().AsAny(),
	rapid.Float64Range(-1e300, 1e300).AsAny(),
	rapid.Map(rapid.Int64(), func(n int64) any { return time.Unix(0, n).UTC() }),
	rapid.Map(rapid.Int64(), func(n int64) any { return value.DateOf(time.Unix(0, n).UTC()) }),
	rapid.Map(rapid.SliceOfN(rapid.Byte(), 1, 300), func(b []byte) any { return b }),
	rapid.Map(rapid.Int(), func(n int) any { return []any{n, "x"} }),
	rapid.Map(rapid.Uint64Min(1), func(n uint64) any {
		d, _ := value.ParseDecimal(fmt.Sprintf("%d.0100", n))
		return d
	}),
)

var objects = rapid.Custom(func(t *rapid.T) *value.Object {
	object := &value.Object{}
	for _, name := range names.Draw(t, "names") {
		object.Add(name, values.Draw(t, "value"))
	}
	return object
})

func fieldsNamed(names []string) (fields []value.Field) {
	for _, name := range names {
		fields = append(fields, value.Field{Name: name})
	}
	return fields
}

func batchOf(t require.TestingT, all ...*value.Object) record.Batch {
	var b record.Builder
	for line, object := range all {
		b.Begin(record.NewShape(fieldsNamed(object.Keys), record.Origin{}), line)
		for _, v := range object.Values {
			require.NoError(t, b.AddValue(v))
		}
		b.End(nil)
	}
	return b.Batch()
}

func objectsOf(t require.TestingT, batch record.Batch) []*value.Object {
	all := []*value.Object{}
	for r := range batch.All() {
		object, err := r.Object()
		require.NoError(t, err)
		all = append(all, object)
	}
	require.Len(t, all, batch.Len())
	return all
}

func TestPackedPiecesGiveBackEveryValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(objects).Draw(t, "records")
		var packer record.Packer
		var packed []byte
		for rest := batchOf(t, want...); rest.Len() > 0; {
			var piece record.Batch
			piece, rest = rest.Cut(rapid.IntRange(1, 4).Draw(t, "piece"))
			packed = packer.Append(packed, piece)
		}
		var unpacker record.Unpacker
		got := []*value.Object{}
		for len(packed) > 0 {
			piece, rest, err := unpacker.Read(packed)
			require.NoError(t, err)
			got, packed = append(got, objectsOf(t, piece)...), rest
		}
		require.Equal(t, want, got)
	})
}

func TestEditAgreesWithEditingAnObject(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		object, set := objects.Draw(t, "record"), objects.Draw(t, "set")
		edit := record.Edit{Rename: map[string]string{}, Set: fieldsNamed(set.Keys), Remove: names.Draw(t, "remove")}
		for _, name := range names.Draw(t, "renamed") {
			edit.Rename[name] = rapid.SampledFrom([]string{"a", "x", "y", "z"}).Draw(t, "to")
		}

		edited, clash := &value.Object{}, false
		for i, name := range object.Keys {
			if to, ok := edit.Rename[name]; ok {
				name = to
			}
			clash = clash || slices.Contains(edited.Keys, name)
			edited.Add(name, object.Values[i])
		}
		for i, name := range set.Keys {
			if at := slices.Index(edited.Keys, name); at >= 0 {
				edited.Values[at] = set.Values[i]
			} else {
				edited.Add(name, set.Values[i])
			}
		}
		want := &value.Object{}
		for i, name := range edited.Keys {
			if !slices.Contains(edit.Remove, name) {
				want.Add(name, edited.Values[i])
			}
		}

		var out record.Builder
		in := batchOf(t, object).First()
		if err := edit.Apply(&out, &in, set.Values); clash {
			require.ErrorContains(t, err, "already has a field")
			require.Zero(t, out.Size())
		} else {
			require.NoError(t, err)
			require.Equal(t, []*value.Object{want}, objectsOf(t, out.Batch()))
		}
	})
}

func TestWideRecordAndItsCopyKeepTheirOwnFields(t *testing.T) {
	short, long := &value.Object{}, &value.Object{}
	for i := range 100 {
		short.Add(fmt.Sprint("c", i), i)
		long.Add(fmt.Sprint("c", i), i*1_000_000)
	}
	field := func(r *record.Record, name string) any {
		v, err := r.Field(name)
		require.NoError(t, err)
		return v
	}
	batch := batchOf(t, short, long)
	var r record.Record
	batch.Shift(&r)
	require.Equal(t, 90, field(&r, "c90"))
	kept := r
	batch.Shift(&r)
	require.Equal(t, 99_000_000, field(&r, "c99"))
	require.Equal(t, 50_000_000, field(&r, "c50"))
	require.Equal(t, 50, field(&kept, "c50"))
}

func FuzzUnpack(f *testing.F) {
	f.Add(new(record.Packer).Append(nil, batchOf(f, &value.Object{Keys: []string{"a"}, Values: []any{1}})))
	f.Fuzz(func(t *testing.T, packed []byte) {
		batch, rest, err := new(record.Unpacker).Read(packed)
		if err == nil {
			require.LessOrEqual(t, batch.Size()+len(rest), len(packed))
		} else {
			require.ErrorIs(t, err, record.ErrMalformed)
		}
	})
}
