// Command gpuscope shows what a GPU program did, why it is slow and why it crashed.
package main

import (
	"os"

	"github.com/gpuscope/gpuscope/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
