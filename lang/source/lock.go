package source

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// LockFile pins a project's modules.
const LockFile = "weir.lock.hcl"

// Pin is what a repository's ref stood for when it was locked.
type Pin struct {
	Commit string `json:"commit"`
	// Hash covers the name and content of every file of the commit.
	Hash string `json:"hash"`
}

// Lock holds pins by Repository.String.
type Lock map[string]Pin

var (
	hashPattern    = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	conflictMarker = regexp.MustCompile(`(?m)^<{7}( |$)`)
)

// ParseLock reads the UTF-8 text of a lock file.
func ParseLock(name string, text []byte) (Lock, hcl.Diagnostics) {
	var written struct {
		Modules []struct {
			Source string    `hcl:"source,label"`
			Commit string    `hcl:"commit"`
			Hash   string    `hcl:"hash"`
			At     hcl.Range `hcl:",def_range"`
		} `hcl:"module,block"`
	}
	file, diags := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if !diags.HasErrors() {
		diags = gohcl.DecodeBody(file.Body, nil, &written)
	}
	damaged := func(at *hcl.Range, reason string) (Lock, hcl.Diagnostics) {
		return nil, hcl.Diagnostics{{
			Severity: hcl.DiagError, Summary: "Damaged lock file", Subject: at,
			Detail: reason + " Mend it, restore it from Git, or run weir get --upgrade to write it anew.",
		}}
	}
	if diags.HasErrors() && conflictMarker.Match(text) {
		return damaged(diags[0].Subject, "It holds the markers of a merge conflict.")
	} else if diags.HasErrors() {
		return damaged(diags[0].Subject, diags[0].Detail)
	}
	lock := Lock{}
	for _, m := range written.Modules {
		pin := Pin{m.Commit, m.Hash}
		if !isCommitID(pin.Commit) || !hashPattern.MatchString(pin.Hash) {
			return damaged(&m.At, `commit is the whole id of a commit, and hash is "sha256:" with 64 digits.`)
		}
		// Two branches may have added the same entry.
		if first, repeated := lock[m.Source]; repeated && first != pin {
			return damaged(&m.At, "This source is pinned twice, in different ways.")
		}
		lock[m.Source] = pin
	}
	return lock, nil
}

// Encode writes one sorted block for each pin and nothing that depends on the rest, so that changes merge.
func (l Lock) Encode() []byte {
	out := bytes.NewBufferString("# Written by weir get. Commit it; weir get --upgrade moves the pins.\n")
	for _, name := range slices.Sorted(maps.Keys(l)) {
		label := hclwrite.TokensForValue(cty.StringVal(name)).Bytes()
		fmt.Fprintf(out, "\nmodule %s {\n  commit = %q\n  hash   = %q\n}\n", label, l[name].Commit, l[name].Hash)
	}
	return out.Bytes()
}
