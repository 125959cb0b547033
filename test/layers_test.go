package test

import (
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gpuscope/gpuscope/"

// mayImport lists what each part of the product may use, besides itself, report and words.
var mayImport = map[string][]string{
	"cmd":              {"internal/cli"},
	"internal/cli":     {"agent", "internal/analysis", "internal/capture", "internal/crash", "internal/viewer"},
	"internal/capture": {"internal/crash"},
	"internal/viewer":  {"internal/analysis"},
}

func partOf(path string) string {
	elements := strings.Split(strings.TrimPrefix(path, module), "/")
	if elements[0] == "internal" {
		return "internal/" + elements[1]
	}
	return elements[0]
}

func TestImportsPointTowardReport(t *testing.T) {
	listed := run(t, "go", "list", "-deps", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "../cmd/gpuscope")
	listed.expect(t, 0, module+"report")
	for line := range strings.Lines(listed.stdout) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			from, to := partOf(paths[0]), partOf(imported)
			if strings.HasPrefix(imported, module) && to != from && to != "report" && to != "internal/words" && !slices.Contains(mayImport[from], to) {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}
