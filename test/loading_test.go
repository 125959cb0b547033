package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpuscope/gpuscope/internal/capture/bisect"
	"github.com/gpuscope/gpuscope/internal/testkit"
)

const librarySource = "testdata/crashes/library.c"

func library(t *testing.T, place, name string, flags ...string) string {
	t.Helper()
	return testkit.Compile(t, filepath.Join(place, name), slices.Concat([]string{"-g", "-shared", "-fPIC", "-Wl,-soname," + filepath.Base(name), librarySource}, flags)...)
}

// layered builds a program that needs libinnocent and libouter, which needs libinner.
func layered(t *testing.T) (place, program string) {
	place = t.TempDir()
	linking := []string{"-L", place, "-Wl,--no-as-needed,-rpath," + place}
	library(t, place, "libinner.so.1", "-DDEFINES", "-DFAULTY")
	library(t, place, "libinnocent.so")
	library(t, place, "libouter.so", append(linking, "-DNEEDS", "-l:libinner.so.1")...)
	return place, testkit.Compile(t, filepath.Join(place, "user"), append(linking, "testdata/crashes/user.c", "-linnocent", "-louter")...)
}

func TestFailureInAnInitialiser(t *testing.T) {
	place, program := layered(t)
	for _, c := range []struct {
		command []string
		status  int
		chain   []string
	}{
		{[]string{"--env", "INITIALISER=crash", program}, 139, []string{"libinner.so.1", "libouter.so", "user"}},
		{[]string{"--env", "INITIALISER=exit", program}, 3, []string{"libinner.so.1", "libouter.so", "user"}},
		{[]string{"--env", "INITIALISER=crash", crasher(t, "g++"), "dlopen", place + "/libouter.so"}, 139, []string{"libinner.so.1", "libouter.so", "crashes"}},
		{[]string{"--env", "CRASH_EARLY=1", crasher(t, "g++"), "null"}, 139, []string{"crashes"}},
		{[]string{"--env", "CRASH_EARLY=1", crasher(t, "g++", "-s"), "null"}, 139, []string{"crashes"}},
	} {
		for _, command := range []string{"debug", "trace"} {
			got := under(t, command, c.command...)
			got.expect(t, c.status, "in an initialiser of "+c.chain[0])
			incident := only(t, got.Explanation)
			testkit.Equal(t, "phase and chain", append([]string{incident.Phase, incident.Initialiser}, incident.NeededBy...), append([]string{"initialiser"}, c.chain...))
		}
	}
	testkit.Equal(t, "incidents of a plain failure", under(t, "debug", "false").Headlines, nil)
}

func TestMissingLibraryAndSymbol(t *testing.T) {
	place, program := layered(t)
	library(t, place, "libinner.so.1")
	for _, binding := range []string{"LD_BIND_NOW=1", "LD_BIND_NOW="} {
		got := under(t, "debug", "--env", binding, program)
		got.expect(t, 127, "No loaded library has needed_elsewhere", "needed by libouter.so", "libinner.so.1")
	}
	testkit.Check(t, os.Remove(place+"/libinner.so.1"))
	for _, command := range []string{"debug", "trace"} {
		got := under(t, command, "--env", "LD_LIBRARY_PATH=/usr/share", program)
		got.expect(t, 127, "libinner.so.1 was not found")
		incident := only(t, got.Explanation)
		testkit.Equal(t, "facts", slices.Concat([]string{incident.Phase, incident.Missing}, incident.NeededBy, incident.Searched[:3]),
			[]string{"loading", "libinner.so.1", "libouter.so", "user", "/usr/share (LD_LIBRARY_PATH)", place + " (RUNPATH)", "/etc/ld.so.cache"})
	}
}

func TestSuspiciousModulesAreNamed(t *testing.T) {
	place := t.TempDir()
	preloads := library(t, place, "stubs/libcuda.so.1") + ":" + library(t, place, "libcudart.so.12") + ":" + library(t, place, "libcudart.so.13")
	got := under(t, "debug", "--env", "LD_PRELOAD="+preloads, crasher(t, "g++"), "null")
	testkit.Equal(t, "findings", findingIDs(got.Explanation), []string{"null-pointer", "stub-driver", "two-versions", "foreign-tool"})
	under(t, "debug", "--env", "LD_PRELOAD="+preloads, "false").expect(t, 1, "false exited with 1", "stub was loaded in place of the driver")
}

func bisected(t *testing.T, arguments ...string) (parsed bisect.Result) {
	t.Helper()
	ran := run(t, append([]string{gpuscope, "bisect", "--json"}, arguments...)...)
	if err := json.Unmarshal([]byte(ran.stdout), &parsed); err != nil {
		t.Fatalf("bisect: %v\n%s", err, ran.stderr)
	}
	return parsed
}

func TestBisectVerdicts(t *testing.T) {
	for script, want := range map[string][]string{
		`true`:                  {bisect.NoFailure},
		`kill -SEGV $$`:         {bisect.FailsAnyway},
		`test -z "$LD_PRELOAD"`: {bisect.FailsWith, "opencl"},
		`test -z "$CUDA_INJECTION64_PATH" -o -z "$NVTX_INJECTION64_PATH"`: {bisect.FailsWith, "cuda", "nvtx"},
		`grep -q 'TracerPid:.0' /proc/$$/status`:                          {bisect.FailsWith, "ptrace"},
	} {
		got := bisected(t, "--runs", "3", "sh", "-c", script)
		testkit.Equal(t, script, append([]string{got.Verdict}, got.Domains...), want)
	}
	run(t, gpuscope, "bisect", "--runs", "1", "--timeout", "300ms", "sleep", "60").expect(t, 0, "It fails anyway", "timed out")
}

func TestBisectNamesTheLibrary(t *testing.T) {
	_, program := layered(t)
	for way, bare := range map[string]string{"crash": "SIGSEGV", "agent": ""} {
		got := bisected(t, "--env", "INITIALISER="+way, program)
		for i := range got.Libraries {
			got.Libraries[i].Path = ""
		}
		testkit.Equal(t, way, got.Libraries, []bisect.Library{{Name: "libinnocent.so"},
			{Name: "libouter.so", Linked: bare, Opened: bare, LinkedWithAgent: "SIGSEGV", OpenedWithAgent: "SIGSEGV", AtFault: true}})
	}
	run(t, gpuscope, "bisect", "--env", "INITIALISER=crash", program).expect(t, 0, "libouter.so is at fault")
}
