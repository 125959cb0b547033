// Command buildagent compiles the agent and the probe into a directory, under the names that gpuscope looks for.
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
	for _, part := range []agent.Part{agent.Library, agent.Probe} {
		if err := part.Compile(filepath.Join(os.Args[1], part.FileName()), os.Args[2:]...); err != nil {
			log.Fatal(err)
		}
	}
}
