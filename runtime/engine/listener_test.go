package engine_test

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/weir/weir/lang/schema"
	"github.com/weir/weir/runtime/component"
)

// socket is a listener on a machine that has one port, and every host but "foreign".
type socket struct {
	config  *socketConfig
	taken   *bool
	history *history
}

type socketConfig struct {
	Address string `weir:"address"`
}

func (s socket) Address() string { return s.config.Address }

func (s socket) Listen() error {
	switch {
	case strings.HasPrefix(s.Address(), "foreign"):
		return syscall.EADDRNOTAVAIL
	case *s.taken:
		return syscall.EADDRINUSE
	}
	*s.taken = true
	s.history.note("open " + s.Address())
	return nil
}

func (s socket) Serve(ctx context.Context, _ component.Inbox) error {
	<-ctx.Done()
	*s.taken = false
	s.history.note("close " + s.Address())
	return nil
}

func TestListenerGivesUpItsPortOnlyToOneThatCanUseIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, h, taken := newRig(t), &history{}, false
		spec := schema.Spec{Type: "socket", Role: schema.Source, Listens: true, Relationships: successAndFailure[:1]}
		r.extra = append(r.extra, component.Define(spec, func(c *socketConfig, _ component.Setup) (component.Listener, error) {
			return socket{c, &taken, h}, nil
		}))
		on := func(host string) string {
			return fmt.Sprintf("processor \"socket\" \"in\" {\naddress = \"%s:80\"\ndrop = [\"success\"]\n}", host)
		}
		e := r.start(on("a"))

		change, _ := e.prepare(on("foreign"))
		failure := change.Err()
		change.Abort()
		require.Error(t, failure)
		require.Equal(t, []string{"open a:80"}, h.take())

		e.apply(on("b"))
		require.Equal(t, []string{"close a:80", "open b:80"}, h.take())
	})
}
