// Package soak holds the weir binary to its promises from the outside: under kill -9, on
// huge inputs and on full disks. It has only tests. "go test" runs a short slice, and the
// flags that "task soak" passes run the rest.
package soak
