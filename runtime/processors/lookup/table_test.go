package lookup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
)

func TestATableIsReadAgainWhenItChanges(t *testing.T) {
	file := &tableFile{config: &config{KeyColumn: "id"}, path: filepath.Join(t.TempDir(), "t.csv")}
	find := func(table string) (any, error) {
		require.NoError(t, os.WriteFile(file.path, []byte(table), 0o600))
		q := &question{key: "1"}
		err := file.answer(t.Context(), []*question{q})
		return q.found, err
	}
	for _, name := range []string{"old", "newer"} {
		found, err := find("id,name\n1," + name + "\n")
		require.NoError(t, err)
		require.Equal(t, []any{"1", name}, found.(*value.Object).Values)
	}
	for _, broken := range []string{"", "id,name\n1,a\n1,b\n"} {
		_, err := find(broken)
		class, _ := component.Classify(err)
		require.Equal(t, component.ClassUnavailable, class, "%v", err)
	}
}
