// Command screenshots takes a picture of each page of the viewer, in both themes.
//
//	go run ./scripts/screenshots DIRECTORY REPORT [PAGE...]
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gpuscope/gpuscope/internal/testkit/browser"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: screenshots DIRECTORY REPORT [PAGE...], where a page is what follows the # in the address")
	}
	pages := os.Args[3:]
	if len(pages) == 0 {
		pages = strings.Fields("summary timeline launches calls?flat transfers?flat ranges")
	}
	server, address, err := browser.Serve("bin/gpuscope", os.Args[2])
	check(err)
	defer func() { check(server.Process.Kill()) }()
	tab := browser.Start(check, 1360, 760, 1.5)
	defer tab.Close()
	for i, page := range pages {
		for theme, dark := range map[string]bool{"light": false, "dark": true} {
			tab.SetDark(dark)
			tab.Go(address + "#" + page)
			time.Sleep(time.Second)
			tab.Settle()
			name, _, _ := strings.Cut(page, "?")
			check(os.WriteFile(filepath.Join(os.Args[1], fmt.Sprintf("%d-%s-%s.png", i, name, theme)), tab.Screenshot(), 0o644))
		}
	}
	for _, problem := range tab.Problems() {
		log.Print(problem)
	}
}
