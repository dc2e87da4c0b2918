package password_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weir/weir/lang/password"
)

func TestPasswordsAreFoundAndTheirReferencesAreNot(t *testing.T) {
	for layout, samples := range map[string][]string{
		"postgres://app:PW@db:5432/x?sslmode=require": {"hunter2", "123456", "p%40ss", "a/b#c"},
		"redis://:PW@db":                                        {"hunter2"},
		"smtp://me@example.com:PW@mail":                         {"hunter2", "p@ss"},
		"app:PW@tcp(db:3306)/x":                                 {"hunter2", "p@ss/word"},
		"app:PW@/x":                                             {"hunter2"},
		"https://store/c?sv=2024&sig=PW&sp=r":                   {"aB3%2F"},
		"https://store/c?X-Amz-Signature=PW":                    {"0a1b"},
		"https://api/v1?access_token=PW#top":                    {"t0k"},
		"https://api/v1?key=PW":                                 {"k3y"},
		"host=db password=PW dbname=x":                          {"hunter2", "a&b", "a;b"},
		"host=db password = 'PW' dbname=x":                      {"two words", `it\'s`},
		"Server=db;User Id=app;Password=PW;":                    {"hunter2", "two words"},
		"Pwd={PW};Server=db":                                    {"a;b"},
		"jdbc:sqlserver://db;password=PW":                       {"hunter2"},
		"AccountName=a;AccountKey=PW;EndpointSuffix=x":          {"c2VjcmV0=="},
		"Endpoint=x;SharedAccessKeyName=r;SharedAccessKey=PW":   {"c2VjcmV0="},
		"-----BEGIN EC PRIVATE KEY-----\nPW\n-----END EC -----": {"MHcC\nAQEE"},
	} {
		for _, sample := range samples {
			text := strings.Replace(layout, "PW", sample, 1)
			assert.Contains(t, password.In(text), sample, text)
			assert.True(t, password.Written(text), text)
		}
		assert.False(t, password.Written(strings.Replace(layout, "PW", password.Gap, 1)), layout)
	}
}

func TestAddressesWithoutPasswords(t *testing.T) {
	for _, text := range []string{
		"", "sqlite:out/readings.db", "sqlite:C:/data/x.db?mode=ro", "postgres://app@db:5432/x", "postgres://app:@db/x",
		"https://db:8443/users/me@example.com", "https://db:8443?mail=me@example.com", "http://[::1]:80/a@b",
		"host=db sslkey=/etc/key.pem passfile=/x", "https://api/v1?monkey=1&keys=2&password=", "Server=db;Password=;",
		"-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
	} {
		assert.Empty(t, password.In(text), text)
	}
}
