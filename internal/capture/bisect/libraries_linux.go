package bisect

import (
	"debug/elf"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/crash/loader"
	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/report"
)

// Library is one direct dependency, tried alone in an empty program. Each way gives how it failed, or "".
type Library struct {
	Name            string `json:"name"`
	Path            string `json:"path"`
	Linked          string `json:"linked"`
	Opened          string `json:"opened"`
	LinkedWithAgent string `json:"linked_with_agent"`
	OpenedWithAgent string `json:"opened_with_agent"`
	AtFault         bool   `json:"at_fault"`
}

// cannotLoad is no fault of a library's: it may need a symbol that the program or a sibling has.
const cannotLoad = "does not load alone"

// failureBeforeMain watches one more run. It gives nil for any other kind of failure.
func (r *runner) failureBeforeMain(result *Result) (*report.Incident, error) {
	r.Starting("watched, to see when it fails")
	if failure, err := r.run(slices.Compact(append(slices.Clone(result.Domains), Ptrace)), r.Program); failure == "" || failure == "timed out" || err != nil {
		return nil, err
	}
	run, err := r.lastRun()
	for _, incident := range run.Incidents {
		if incident.Phase == report.PhaseLoading || incident.Phase == report.PhaseInitialiser {
			return &incident, nil
		}
	}
	return nil, err
}

func (r *runner) blameLibrary(result *Result, executable string) (err error) {
	if result.Incident, err = r.failureBeforeMain(result); result.Incident == nil || err != nil {
		return err
	}
	if missing := result.Incident.Missing; missing != "" {
		result.Summary = fmt.Sprintf("It fails before main: %s needs %s, which is missing.", result.Incident.NeededBy[0], missing)
		return nil
	}
	if result.Incident.Program != "" {
		executable = result.Incident.Program // it may have been started by a script
	}
	object, err := symbols.Open(executable)
	if err != nil {
		return nil //nolint:nilerr // the verdict stands without its libraries
	}
	defer object.Close()
	paths := loader.Ask(object.Interpreter(), executable, r.Program.Directory, r.Program.Environment).Paths
	var guilty []string
	for _, name := range object.Dynamic(elf.DT_NEEDED) {
		if paths[name] == "" || strings.HasPrefix(name, "libc.so") {
			continue
		}
		library, err := r.tryAlone(name, paths)
		if err != nil {
			return err
		}
		if result.Libraries = append(result.Libraries, library); library.AtFault {
			guilty = append(guilty, name)
		}
	}
	if len(guilty) == 0 {
		result.Summary += " It fails in an initialiser, and none of its direct libraries fails alone; so it takes the program's own, a library opened later, or two together."
	} else {
		result.Summary = fmt.Sprintf("%s is at fault: it fails alone, in an empty program. ", strings.Join(guilty, " and ")) + result.Summary
	}
	return nil
}

func (r *runner) tryAlone(name string, paths map[string]string) (Library, error) {
	r.Starting(name + " alone")
	library, environment := Library{Name: name, Path: paths[name]}, r.Program.Environment
	// The program's rpath is not the probe's, so every library's directory is named.
	var directories []string
	for _, path := range slices.Sorted(maps.Values(paths)) {
		directories = append(directories, filepath.Dir(path))
	}
	slices.SortStableFunc(directories, func(a, b string) int { return isSystemDirectory(a) - isSystemDirectory(b) })
	environment.Set("LD_LIBRARY_PATH", strings.Join(slices.Compact(directories), ":"))
	opened := launch.Program{Command: []string{r.Probe, library.Path}, Directory: r.Program.Directory, Environment: environment}
	// The shell keeps the library out of gpuscope's own process.
	linked := opened
	linked.Command = []string{"/bin/sh", "-c", `LD_PRELOAD="$LD_PRELOAD $1" exec "$0"`, r.Probe, name}
	for _, way := range []struct {
		result  *string
		parts   []string
		program launch.Program
	}{{&library.Linked, nil, linked}, {&library.Opened, nil, opened}, {&library.LinkedWithAgent, r.Domains, linked}, {&library.OpenedWithAgent, r.Domains, opened}} {
		failure, err := r.run(way.parts, way.program)
		if err != nil {
			return library, err
		}
		if failure == "exit 127" {
			failure = cannotLoad
		}
		*way.result, library.AtFault = failure, library.AtFault || failure != "" && failure != cannotLoad
	}
	return library, nil
}

func isSystemDirectory(directory string) int {
	if strings.HasPrefix(directory, "/lib") || strings.HasPrefix(directory, "/usr/lib") {
		return 1
	}
	return 0
}
