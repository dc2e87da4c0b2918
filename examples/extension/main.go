// Extension is weir with one more processor, mask_cards. Copy it into a module of your own.
package main

import "github.com/weir/weir/cmd/cli"

func main() { cli.Main(maskCardsDefinition()) }
