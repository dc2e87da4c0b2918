package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/weir/weir/runtime/component"
)

// requestPatience bounds a question to the brokers.
const requestPatience = 10 * time.Second

// Service is a running kafka service. It holds no connection: each queue has its own.
type Service struct {
	config  *config
	log     zerolog.Logger
	options []kgo.Opt
}

var _ component.Backend = (*Service)(nil)

func newService(c *config, setup component.Setup) (*Service, error) {
	s := &Service{config: c, log: setup.Log, options: []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...), kgo.ClientID(c.ClientID), kgo.DisableClientMetrics(),
		kgo.DialTimeout(requestPatience / 2), kgo.MetadataMinAge(250 * time.Millisecond),
	}}
	if c.usesTLS() {
		secure := &tls.Config{MinVersion: tls.VersionTLS12}
		if c.CAFile != "" {
			authorities, err := os.ReadFile(setup.Path(c.CAFile))
			if err != nil {
				return nil, fmt.Errorf("ca_file cannot be read: %w", err)
			}
			if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(authorities) {
				return nil, fmt.Errorf("the ca_file %s holds no certificate in PEM", c.CAFile)
			}
		}
		s.options = append(s.options, kgo.DialTLSConfig(secure))
	}
	if (c.SASL == "") != (c.Password.Value == "") {
		return nil, errors.New("sasl, username and a password that is not empty go together")
	}
	switch user := (scram.Auth{User: c.Username, Pass: c.Password.Value}); c.SASL {
	case "plain":
		s.options = append(s.options, kgo.SASL(plain.Auth{User: user.User, Pass: user.Pass}.AsMechanism()))
	case "scram-sha-256":
		s.options = append(s.options, kgo.SASL(user.AsSha256Mechanism()))
	case "scram-sha-512":
		s.options = append(s.options, kgo.SASL(user.AsSha512Mechanism()))
	}
	return s, nil
}

func (c *config) usesTLS() bool {
	isRemote := func(broker string) bool {
		host, _, _ := net.SplitHostPort(broker)
		return host != "localhost" && !net.ParseIP(host).IsLoopback()
	}
	return c.TLS == "on" || c.TLS == "auto" && (c.CAFile != "" || slices.ContainsFunc(c.Brokers, isRemote))
}

// client is a kgo.Client that can be closed without waiting for a broker.
type client struct {
	*kgo.Client
	abort context.CancelFunc
}

func (s *Service) newClient(more ...kgo.Opt) (*client, error) {
	life, abort := context.WithCancel(context.Background())
	c, err := kgo.NewClient(slices.Concat(s.options, more, []kgo.Opt{kgo.WithContext(life)})...)
	if err != nil {
		abort()
		return nil, err
	}
	return &client{c, abort}, nil
}

func (c *client) close() {
	if c != nil {
		c.abort()
		c.CloseAllowingRebalance()
	}
}

// Check is part of component.Checker.
func (s *Service) Check(ctx context.Context) error {
	c, err := s.newClient()
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.Ping(ctx); err != nil {
		return fmt.Errorf("no Kafka broker answers: %w", s.explain(err))
	}
	return nil
}

// explain adds a hint where a broker hangs up, which is all that it does about the wrong protocol.
func (s *Service) explain(err error) error {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if notTLS || s.config.usesTLS() && errors.Is(err, io.EOF) {
		return fmt.Errorf(`%w (check sasl and the password; for brokers without TLS, set tls = "off")`, err)
	}
	return err
}

// RestoresDeadLetters is part of component.Backend.
func (s *Service) RestoresDeadLetters() bool { return s.config.RestoreDeadLetters }
