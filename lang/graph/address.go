package graph

import (
	"regexp"
	"strconv"
	"strings"
)

// Address is the path of a processor or service: sensors.triage, partners.feed["acme"].unzip,
// service.db. The empty Address is the project.
type Address string

var addressStep = regexp.MustCompile(`[^.\[]+(?:\["(?:[^"\\]|\\.)*"\])?`)

// Child returns the address of something named inside a.
func (a Address) Child(name string) Address {
	if a == "" {
		return Address(name)
	}
	return a + "." + Address(name)
}

// Instance returns the address of the instance that for_each makes for a key.
func (a Address) Instance(key string) Address {
	return a + "[" + Address(strconv.Quote(key)) + "]"
}

// Steps splits the address into names, each with its instance key if it has one.
func (a Address) Steps() []string { return addressStep.FindAllString(string(a), -1) }

// Contains reports whether other is a, an instance of a, or inside it.
func (a Address) Contains(other Address) bool {
	rest, found := strings.CutPrefix(string(other), string(a))
	return a == "" || found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
