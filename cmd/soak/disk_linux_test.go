package soak

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var mount = flag.Bool("mount", false, "run the tests that mount and fill a small tmpfs, which takes root")

// smallDisk mounts a file system of its own on a directory of the project.
func (p project) smallDisk(dir string, megabytes int) {
	if !*mount {
		p.t.Skip("it mounts a file system; see task soak:disk")
	}
	require.NoError(p.t, os.Mkdir(p.path(dir), 0o777))
	if err := syscall.Mount("tmpfs", p.path(dir), "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)); err != nil {
		p.t.Skip("mounting was refused:", err)
	}
	p.t.Cleanup(func() { require.NoError(p.t, syscall.Unmount(p.path(dir), 0)) })
}

// fillUp takes the last byte of a disk, as another program might.
func (p project) fillUp(dir string) (free func()) {
	file := p.create(dir + "/filler")
	var err error
	for block := make([]byte, 64<<10); err == nil; {
		_, err = file.Write(block)
	}
	require.ErrorIs(p.t, err, syscall.ENOSPC)
	require.NoError(p.t, file.Close())
	return func() { require.NoError(p.t, os.Remove(file.Name())) }
}

// sender posts numbered lines of several sizes, and remembers those that were accepted.
type sender struct {
	project
	node     *node
	url      string
	sent     int
	accepted []string
}

func (p project) startSender() *sender {
	n := p.start()
	return &sender{project: p, node: n, url: n.url()}
}

func (s *sender) send() int {
	s.sent++
	body := fmt.Sprintf("%07d %s\n", s.sent, strings.Repeat("x", []int{100, 50_000, 200_000, 700_000}[s.sent%4]))
	status := post(s.url, body)
	if status == http.StatusOK {
		s.accepted = append(s.accepted, body)
	}
	return status
}

func (s *sender) sendUntil(status int) {
	s.node.await(fmt.Sprint("status ", status), func() bool { return s.send() == status })
}

func (s *sender) awaitDelivery() {
	want := strings.Join(s.accepted, "")
	s.node.await("the queues to drain", func() bool {
		time.Sleep(20 * time.Millisecond)
		names := s.names("out/whole")
		return s.sizeOf("out/all.txt") >= int64(len(want)) && len(names) >= len(s.accepted) && names[0][0] != '.'
	})
	requireSameText(s.t, "all.txt", want, s.read("out/all.txt"))
	var whole []string
	for _, name := range s.names("out/whole") {
		whole = append(whole, s.read("out/whole/"+name))
	}
	slices.Sort(whole)
	requireSameText(s.t, "the whole files", want, strings.Join(whole, ""))
}

// requireResumed also shows that nothing of what was refused comes later.
func (s *sender) requireResumed() {
	for range 8 {
		s.sendUntil(http.StatusOK)
	}
	s.awaitDelivery()
	s.t.Logf("%d of %d posts were accepted and delivered", len(s.accepted), s.sent)
}

// lockOutput holds the lock that an append needs, so that its data stays queued.
func (p project) lockOutput() (unlock func()) {
	file := p.create("out/all.txt")
	require.NoError(p.t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	return func() { require.NoError(p.t, file.Close()) }
}

func TestDiskOfTheDataDirectoryFillsWithABacklog(t *testing.T) {
	p := newProject(t, "disk")
	p.smallDisk(".weir", 128)
	unlock := p.lockOutput()
	s := p.startSender()
	s.sendUntil(http.StatusServiceUnavailable)
	s.node.await("the pause", func() bool { s.send(); return strings.Contains(s.node.log(), "sources pause") })
	unlock()
	s.awaitDelivery()
	s.requireResumed()
}

func TestDiskOfTheDataDirectoryIsFilledByAnotherProgram(t *testing.T) {
	p := newProject(t, "disk")
	p.smallDisk(".weir", 128)
	unlock := p.lockOutput()
	s := p.startSender()
	for range 40 {
		s.sendUntil(http.StatusOK)
	}
	time.Sleep(time.Second) // the node sets its ballast aside once it has started
	free := p.fillUp(".weir")
	s.sendUntil(http.StatusServiceUnavailable)
	unlock()
	s.awaitDelivery()
	free()
	s.requireResumed()
}

func TestDiskOfADestinationFills(t *testing.T) {
	p := newProject(t, "disk")
	p.smallDisk("out", 96)
	p.write("out/other", make([]byte, 90<<20+12345))
	s := p.startSender()
	s.sendUntil(http.StatusServiceUnavailable)
	s.node.await("the bulletin", func() bool { return strings.Contains(s.node.log(), "no space left") })
	require.NoError(t, os.Remove(p.path("out/other")))
	s.awaitDelivery()
	s.requireResumed()
}
