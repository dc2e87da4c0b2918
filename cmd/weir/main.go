// Weir checks and runs dataflows that are written in HCL.
package main

import "github.com/weir/weir/cmd/cli"

func main() { cli.Main() }
