package diagnose

import (
	"path"
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/report"
)

func (s subject) chain(verb string) string {
	if len(s.NeededBy) == 0 {
		return ""
	}
	return verb + " by " + strings.Join(s.NeededBy, ", which is loaded for ")
}

var cudaRuntime = regexp.MustCompile(`^libcudart\.so\.(\d+)`)

func missingLibrary(s subject) *analysis.Finding {
	if !strings.Contains(s.Missing, ".so") {
		return nil
	}
	finding := &analysis.Finding{ID: "missing-library", Title: s.Missing + " was not found", Confidence: certain,
		Evidence:  []string{s.chain("needed"), "looked in " + strings.Join(s.Searched, ", ")},
		NextSteps: []string{"install it, or add its directory to LD_LIBRARY_PATH"}}
	if version := cudaRuntime.FindStringSubmatch(s.Missing); version != nil {
		finding.Detail = "It is the runtime of CUDA " + version[1] + ", and that of another major version cannot stand in for it."
	} else if strings.HasPrefix(s.Missing, "libcuda.so") {
		finding.NextSteps = []string{"install NVIDIA's driver, which it is part of; a container needs --gpus all"}
	}
	return finding
}

func missingSymbol(s subject) *analysis.Finding {
	if s.Missing == "" {
		return nil
	}
	finding := &analysis.Finding{ID: "missing-symbol", Title: "No loaded library has " + demangle.Filter(s.Missing, demangle.MaxLength(10)), Confidence: certain,
		Detail:    "A library that was found at run time is not the version that was built against.",
		Evidence:  []string{s.Message, s.chain("needed")},
		NextSteps: []string{"see which copy is picked up: ldd " + s.Program, "put the right one first on LD_LIBRARY_PATH, or rebuild against this one"}}
	if len(s.Searched) == 0 {
		var names []string
		for _, m := range s.Modules {
			names = append(names, m.Name)
		}
		finding.Evidence = append(finding.Evidence, "looked in "+strings.Join(names[:min(len(names), 12)], ", ")+map[bool]string{true: " and the rest"}[len(names) > 12])
	}
	return finding
}

func inInitialiser(s subject) *analysis.Finding {
	if s.Initialiser == "" || s.Kind != report.Crash && s.Kind != report.FailedStart && s.Kind != report.Hang {
		return nil
	}
	finding := &analysis.Finding{ID: "in-initialiser", Title: "It happened in an initialiser of " + s.Initialiser, Confidence: certain,
		Detail:    "That code runs as the library is loaded, whether or not the program ever calls it.",
		Evidence:  []string{s.chain("loaded")},
		NextSteps: []string{"try each library alone: gpuscope bisect -- " + s.command}}
	if s.Kind == report.FailedStart {
		finding.Place = s.place()
	}
	if s.Initialiser == path.Base(s.Program) {
		finding.Detail = "A global's constructor runs before main, and may run before those of the globals that it uses."
		finding.NextSteps = []string{"move the work into main, or into a function's local static"}
	}
	return finding
}
