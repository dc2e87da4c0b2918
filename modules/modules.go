// Package modules holds the standard library: each directory is the module std/NAME.
package modules

import "embed"

// Files holds NAME/*.hcl.
//
//go:embed */*.hcl
var Files embed.FS
