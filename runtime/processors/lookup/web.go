package lookup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
)

const (
	requestsAtOnce = 4
	maxAnswerBytes = 1 << 20
	maxRedirects   = 5
	// maxRetryAfter keeps one wrong header from stopping a flow for days.
	maxRetryAfter = time.Hour
)

type webSource struct {
	*config
	client *http.Client
	header http.Header
}

func newWebSource(c *config) (webSource, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 4 * requestsAtOnce
	w := webSource{config: c, header: http.Header{"Accept": {"application/json"}, "User-Agent": {"weir"}}}
	w.client = &http.Client{Transport: transport, Timeout: c.Timeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// The headers may hold secrets, which are for this server alone.
		if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	for _, entry := range c.PlainHeaders {
		w.header.Set(entry.Key, entry.Value)
	}
	for _, entry := range c.Headers {
		w.header.Set(entry.Key, entry.Value.Value)
	}
	for name, values := range w.header {
		if strings.ContainsAny(values[0], "\r\n\x00") {
			return w, fmt.Errorf("the header %s holds a line break", name)
		}
	}
	return w, c.URL.CheckURL()
}

func (w webSource) Close() error {
	w.client.CloseIdleConnections()
	return nil
}

func (w webSource) ask(env *expression.Env) (q question, hasKey bool, err error) {
	if q.key, err = w.URL.URL(env); err != nil {
		return q, false, fmt.Errorf("url: %w", err)
	}
	return q, true, nil
}

// answer stops early once the server is plainly in trouble.
func (w webSource) answer(ctx context.Context, questions []*question) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	var unanswered atomic.Int64
	for _, q := range questions {
		group.Go(func() error {
			q.found, q.err = w.get(ctx, q.key)
			if class, _ := component.Classify(q.err); class == component.ClassUnavailable ||
				class == component.ClassTransient && unanswered.Add(1) > maxUnanswered {
				return q.err
			}
			return nil
		})
	}
	return group.Wait()
}

// get names only the host in its errors, as the rest of a URL is data.
func (w webSource) get(ctx context.Context, address string) (any, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header = w.header
	response, err := w.client.Do(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	switch {
	case err != nil && !connected.Load():
		return nil, component.Unavailable(fmt.Errorf("%s: %w", request.URL.Host, err))
	case err != nil:
		return nil, component.Transient(fmt.Errorf("%s: %w", request.URL.Host, err))
	}
	return interpret(request.URL.Host, response, body)
}

func interpret(host string, response *http.Response, body []byte) (any, error) {
	refusal := func() error {
		return fmt.Errorf("%s answered %s: %s", host, response.Status, value.Excerpt(string(body)))
	}
	switch status := response.StatusCode; {
	case status == http.StatusNoContent || status == http.StatusNotFound || status == http.StatusGone:
		return nil, nil
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return nil, component.UnavailableFor(refusal(), min(retryAfter(response.Header.Get("Retry-After")), maxRetryAfter))
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusProxyAuthRequired:
		return nil, component.Unavailable(refusal())
	case status/100 == 3:
		return nil, component.Unavailable(fmt.Errorf("%s answered %s, and a redirect to another server is not followed; change the url", host, response.Status))
	case status >= 500 || status == http.StatusRequestTimeout:
		return nil, component.Transient(refusal())
	case status/100 != 2:
		return nil, refusal()
	case len(body) > maxAnswerBytes:
		return nil, fmt.Errorf("%s answered with more than %d MiB", host, maxAnswerBytes>>20)
	}
	found, err := value.ParseJSON(strings.TrimPrefix(string(body), "\ufeff"))
	if err != nil {
		return nil, fmt.Errorf("%s answered %s, which is not JSON", host, value.Excerpt(string(body)))
	}
	return found, nil
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	at, _ := http.ParseTime(header)
	return max(time.Until(at), 0)
}
