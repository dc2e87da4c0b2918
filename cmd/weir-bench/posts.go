package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	postSize   = 200
	postPrefix = `{"id":`
	postIDSize = 10
)

var postSuffix = `,"note":"` + "Kühlhaus " + strings.Repeat("x", postSize-len(postPrefix)-postIDSize-len(`,"note":"Kühlhaus "}`+"\n")) + "\"}\n"

// appendPost adds the body of post id: a line of JSON, padded to postSize.
func appendPost(to []byte, id int) []byte {
	return fmt.Appendf(to, "%s%*d%s", postPrefix, postIDSize, id, postSuffix)
}

// postID reads a body back, and accepts only one that is intact.
func postID(body []byte) (id int, intact bool) {
	if len(body) != postSize {
		return 0, false
	}
	id, err := strconv.Atoi(string(bytes.TrimSpace(body[len(postPrefix):][:postIDSize])))
	return id, err == nil && id >= 0 && bytes.Equal(body, appendPost(nil, id))
}

// A ledger holds, by id, the connection (from 1) on which each post was acknowledged, or 0
// for one that was refused. The ids on one connection ascend.
type ledger []int

func (l ledger) acknowledged() (count int) {
	for _, connection := range l {
		if connection > 0 {
			count++
		}
	}
	return count
}

// send posts the ids as they come, one at a time on each connection. It writes to raw
// connections because an http.Client would take more of the machine than the server does.
func (l ledger) send(ctx context.Context, connections []net.Conn, ids <-chan int) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, conn := range connections {
		group.Go(func() error {
			defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
			head := fmt.Appendf(make([]byte, 0, 2*postSize),
				"POST /post HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", conn.RemoteAddr(), postSize)
			answers := bufio.NewReader(conn)
			for id := range ids {
				if _, err := conn.Write(appendPost(head, id)); err != nil {
					return err
				}
				switch status, err := readStatus(answers); {
				case err != nil:
					return fmt.Errorf("post %d: %w", id, err)
				case status == http.StatusOK:
					l[id] = i + 1
				case status != http.StatusServiceUnavailable: // which is back pressure
					return fmt.Errorf("post %d was answered with %d", id, status)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// greet waits for any answer to a request that stores nothing. A port takes connections
// before its program serves them, and that wait belongs to the start, not to the first posts.
func greet(conn net.Conn) error {
	if _, err := fmt.Fprintf(conn, "GET /post HTTP/1.1\r\nHost: %s\r\n\r\n", conn.RemoteAddr()); err != nil {
		return err
	}
	_, err := readStatus(bufio.NewReader(conn))
	return err
}

func readStatus(answers *bufio.Reader) (int, error) {
	answer, err := http.ReadResponse(answers, nil)
	if err != nil {
		return 0, err
	}
	return answer.StatusCode, answer.Body.Close() // Close reads past the body
}

// check wants each acknowledged post in the output once, and nothing else. It returns the
// ids in the order of the output, which if ordered must keep that of each connection.
func (l ledger) check(output []byte, ordered bool) (ids []int, err error) {
	seen, latest := make([]bool, len(l)), map[int]int{}
	for body := range bytes.Lines(output) {
		id, intact := postID(body)
		switch {
		case !intact || id >= len(l):
			return nil, fmt.Errorf("wrong output: %q was never posted", body)
		case l[id] == 0:
			return nil, fmt.Errorf("wrong output: post %d was refused, yet is there", id)
		case seen[id]:
			return nil, fmt.Errorf("wrong output: post %d is repeated", id)
		case ordered && id < latest[l[id]]:
			return nil, fmt.Errorf("wrong output: post %d comes after %d, which was sent later on its connection", id, latest[l[id]])
		}
		seen[id], latest[l[id]] = true, id
		ids = append(ids, id)
	}
	if len(ids) == 0 || len(ids) != l.acknowledged() {
		return nil, fmt.Errorf("wrong output: it has %d of %d acknowledged posts", len(ids), l.acknowledged())
	}
	return ids, nil
}
