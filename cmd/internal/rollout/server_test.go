package rollout

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShellAddressMayOnlyRepeatTheEnvironments(t *testing.T) {
	t.Setenv("WEIR_CA_CERT", "")
	t.Setenv("WEIR_TOKEN", "")
	for _, c := range []struct {
		environment, shell string
		same               bool
	}{
		{"https://weir.example.com:7470", "WEIR.example.com", true},
		{"https://weir.example.com", "https://weir.example.com.:443/", true},
		{"http://localhost:9000", "127.0.0.1:9000", true},
		{"https://weir.example.com", "weir.example.com", false},
		{"https://example.com/staging", "https://example.com/prod", false},
		{"127.0.0.1:9000", "127.0.0.1:9001", false},
	} {
		t.Setenv("WEIR_ADDR", c.shell)
		_, err := Server{Environment: "prod", Address: c.environment}.Connect()
		if c.same {
			require.NoError(t, err, c)
		} else {
			require.ErrorContains(t, err, "unset WEIR_ADDR", c)
		}
	}
}

func TestShellAddressServesForOneOfTwoServers(t *testing.T) {
	t.Setenv("WEIR_CA_CERT", "")
	t.Setenv("WEIR_TOKEN", "one")
	t.Setenv("PROD_TOKEN", "two")
	t.Setenv("WEIR_ADDR", "dev.example.com")
	dev, prod := Server{Environment: "dev"}, Server{"prod", "prod.example.com", "env:PROD_TOKEN"}

	first, second, err := ConnectBoth(dev, prod)
	require.NoError(t, err)
	require.Equal(t, "https://dev.example.com:7470", first.Address())
	require.Equal(t, "https://prod.example.com:7470", second.Address())

	_, _, err = ConnectBoth(dev, Server{Environment: "test", Token: "env:PROD_TOKEN"})
	require.ErrorContains(t, err, "stand for the same server")
	_, _, err = ConnectBoth(Server{Environment: "staging", Address: "staging.example.com"}, prod)
	require.ErrorContains(t, err, "the address of neither")
}
