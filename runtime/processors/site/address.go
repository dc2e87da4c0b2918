package site

import (
	"net"
	"net/url"
	"strconv"

	"github.com/weir/weir/lang/schema"
)

// The attributes that a receiver adds.
const (
	attrSenderHost     = "sender.host"
	attrSenderFlowFile = "sender.flowfile"
)

// uriPrefix starts the URIs of provenance, which end in the sender's id of the FlowFile at both sites.
func uriPrefix(address string) string {
	return (&url.URL{Scheme: "weir", Host: address, Path: "/"}).String()
}

func splitAddress(address string) (host string, port uint64, ok bool) {
	host, digits, err := net.SplitHostPort(address)
	if err == nil {
		port, err = strconv.ParseUint(digits, 10, 16)
	}
	return host, port, err == nil
}

// tokenProblems judges a token that is known in validation. One from secret() is not.
func tokenProblems(property string, token schema.Secret) []schema.Problem {
	if token.Value == "" || len(token.Value) >= minTokenLength {
		return nil
	}
	return []schema.Problem{{Property: property, Detail: "It is too short: " + errShortToken.Error() + "."}}
}
