package soak

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"
)

var (
	kills = flag.Int("kills", 12, "how many times to kill the node")
	seed  = flag.Uint64("seed", 1, "chooses the inputs and the delays before the kills")
)

const senders = 4

// ledger is what was given to the node, and so what must come out of it.
type ledger struct {
	project
	random *rand.Rand
	files  int
	rows   int

	kept, moved, slot strings.Builder
	movedNames        []string
	whole             map[string]string // those that have not come out yet
	// statuses holds each sender's answers, with 0 for a post that had none.
	statuses [senders][]int
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	l := &ledger{project: newProject(t, "kills"), random: rand.New(rand.NewPCG(*seed, 0)), whole: map[string]string{}}
	require.NoError(t, os.MkdirAll(l.path("in/slot"), 0o777))
	startup, midway := 100*time.Millisecond, 0
	for range *kills {
		l.addFiles()
		n := l.start()
		if l.random.IntN(6) == 0 {
			time.Sleep(time.Duration(l.random.Float64() * float64(startup))) // during recovery
			n.requireRunning()
			n.kill()
		} else {
			url := n.url()
			startup = time.Since(n.started)
			l.killAtWork(n, url)
		}
		require.NotRegexp(t, `"level":"(warn|error)"`, n.log())
		if l.takeWholeFiles(); len(l.whole) > 0 || l.sizeOf("out/moved.txt") < int64(l.moved.Len()) {
			midway++
		}
	}
	l.start("--once").requireSuccess()

	l.requireFilesDelivered()
	acknowledged := l.requirePostsDelivered()
	output, err := exec.Command(weir, "repo", "check", l.dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Logf("seed %d: %d kills, %d of them with files on their way; %d files, %d rows, %d acknowledged posts",
		*seed, *kills, midway, l.files+strings.Count(l.slot.String(), "\n"), l.rows, acknowledged)
}

func (l *ledger) nextName() string {
	l.files++
	return fmt.Sprintf("%07d", l.files)
}

// addRows writes a file that is now and then large enough for a transaction of its own.
func (l *ledger) addRows(name, header string, each func(n int, text string)) string {
	rows, text := 1+l.random.IntN(200), "short"
	if l.random.IntN(12) == 0 {
		rows, text = 1100+l.random.IntN(1000), strings.Repeat("long", 250)
	}
	content := []byte(header)
	for range rows {
		l.rows++
		content = fmt.Appendf(content, "%d,%s\n", l.rows, text)
		each(l.rows, text)
	}
	l.write(name, content)
	return string(content)
}

func (l *ledger) addFiles() {
	for range 1 + l.random.IntN(4) {
		l.addRows("in/kept/"+l.nextName(), "n,text\n", func(n int, text string) { fmt.Fprintf(&l.kept, "%d,%s\n", 2*n, text) })
		name := l.nextName()
		l.moved.WriteString(l.addRows("in/moved/"+name, "", func(int, string) {}))
		l.movedNames = append(l.movedNames, name)
		for range 4 {
			name := l.nextName()
			l.whole[name] = l.addRows("in/deleted/"+name, "", func(int, string) {})
		}
	}
}

// killAtWork spreads its delays over the orders of magnitude, from 1 ms to 400.
func (l *ledger) killAtWork(n *node, url string) {
	ctx, stop := context.WithCancel(l.t.Context())
	var feeding sync.WaitGroup
	defer feeding.Wait()
	defer stop()
	for sender := range senders {
		feeding.Go(func() {
			for status := http.StatusOK; status != 0; {
				status = post(url, postBody(sender, len(l.statuses[sender])))
				l.statuses[sender] = append(l.statuses[sender], status)
			}
		})
	}
	feeding.Go(func() { l.refillSlot(ctx) })
	time.Sleep(time.Duration(math.Pow(400, l.random.Float64()) * float64(time.Millisecond)))
	n.requireRunning()
	n.kill()
}

func postBody(sender, n int) string { return fmt.Sprintf(`{"sender":%d,"n":%d}`+"\n", sender, n) }

func (l *ledger) refillSlot(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(200 * time.Microsecond) {
		if _, err := os.Stat(l.path("in/slot/next")); err != nil {
			line := fmt.Sprintln(l.slot.Len())
			assert.NoError(l.t, os.WriteFile(l.path("in/slot/.upload"), []byte(line), 0o666))
			assert.NoError(l.t, os.Rename(l.path("in/slot/.upload"), l.path("in/slot/next")))
			l.slot.WriteString(line)
		}
	}
}

// takeWholeFiles takes the published files away, so that one that is written again shows.
func (l *ledger) takeWholeFiles() {
	for _, name := range l.names("out/whole") {
		if !strings.HasPrefix(name, ".") {
			want, expected := l.whole[name]
			require.True(l.t, expected, "%s was delivered twice", name)
			path := filepath.Join("out/whole", name)
			requireSameText(l.t, name, want, l.read(path))
			require.NoError(l.t, os.Remove(l.path(path)))
			delete(l.whole, name)
		}
	}
}

func (l *ledger) requireFilesDelivered() {
	requireSameText(l.t, "kept.csv", "n,text\n"+l.kept.String(), l.read("out/kept.csv"))
	requireSameText(l.t, "the table kept", l.kept.String(), l.query(`n || ',' || text`, "kept"))
	requireSameText(l.t, "moved.txt", l.moved.String(), l.read("out/moved.txt"))
	requireSameText(l.t, "slot.txt", l.slot.String(), l.read("out/slot.txt"))
	l.takeWholeFiles()
	require.Zero(l.t, len(l.whole), "whole files were lost")
	require.Equal(l.t, l.movedNames, l.names("done"))
	for _, dir := range []string{"in/deleted", "in/moved", "in/slot", "out/whole"} {
		require.Empty(l.t, l.names(dir), "left over in %s", dir)
	}
	require.Equal(l.t, []string{"kept.csv", "moved.txt", "posts.jsonl", "rows.db", "slot.txt", "whole"}, l.names("out"))
}

// requirePostsDelivered allows a post that had no answer to be there or not.
func (l *ledger) requirePostsDelivered() (acknowledged int) {
	delivered := l.read("out/posts.jsonl")
	requireSameText(l.t, "the table posts", delivered, l.query(`json_object('sender', sender, 'n', n)`, "posts"))
	var next [senders]int
	passOver := func(sender, until int) {
		for n := next[sender]; n < until; n++ {
			require.NotEqual(l.t, http.StatusOK, l.statuses[sender][n], "lost: %s", postBody(sender, n))
		}
	}
	for line := range strings.Lines(delivered) {
		var got struct{ Sender, N int }
		require.NoError(l.t, json.Unmarshal([]byte(line), &got), line)
		require.GreaterOrEqual(l.t, got.N, next[got.Sender], "repeated or out of order: %s", line)
		status := l.statuses[got.Sender][got.N]
		require.Contains(l.t, []int{0, http.StatusOK}, status, "refused, and yet delivered: %s", line)
		passOver(got.Sender, got.N)
		if next[got.Sender] = got.N + 1; status == http.StatusOK {
			acknowledged++
		}
	}
	for sender, statuses := range l.statuses {
		passOver(sender, len(statuses))
	}
	require.Positive(l.t, acknowledged)
	return acknowledged
}

// query returns a line for each row of a table, in the order of their insertion.
func (p project) query(line, table string) (lines string) {
	db, err := sql.Open("sqlite", p.path("out/rows.db"))
	require.NoError(p.t, err)
	defer func() { require.NoError(p.t, db.Close()) }()
	require.NoError(p.t, db.QueryRow(`SELECT group_concat(`+line+` || char(10), '' ORDER BY rowid) FROM `+table).Scan(&lines))
	return lines
}
