// Command buildagent compiles the agent into a directory, under the name that gpuscope looks for.
//
// Usage: buildagent DIRECTORY [COMPILER_FLAG...]
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/gpuscope/gpuscope/agent"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: buildagent DIRECTORY [COMPILER_FLAG...]")
	}
	if err := agent.Compile(filepath.Join(os.Args[1], agent.FileName()), os.Args[2:]...); err != nil {
		log.Fatal(err)
	}
}
