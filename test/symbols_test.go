package test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

func TestStrippedProgramAndItsDebugFile(t *testing.T) {
	place, whole := t.TempDir(), crasher(t, "g++")
	stripped, debugFile := filepath.Join(place, "crashes"), filepath.Join(t.TempDir(), "apart")
	run(t, "objcopy", "--only-keep-debug", "--compress-debug-sections", whole, debugFile).expect(t, 0)
	run(t, "strip", "-o", stripped, whole).expect(t, 0)
	innermost := func(flags ...string) report.StackFrame {
		return only(t, under(t, "debug", append(flags, stripped, "null")...).Explanation).Frames[0]
	}
	line := marked(t, crashesSource, "null")

	got := under(t, "debug", stripped, "null")
	incident := only(t, got.Explanation)
	got.expect(t, 139, "crashes+"+string(incident.Offset))
	testkit.Equal(t, "frame and phase", []string{incident.Module, incident.Frames[0].Function, incident.Phase}, []string{"crashes", "", "main"})
	run(t, "addr2line", "-e", whole, string(incident.Offset)).expect(t, 0, line)

	id := incident.Modules[0].BuildID
	asked := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/buildid/"+id+"/debuginfo" {
			http.NotFound(w, r)
			return
		}
		asked++
		http.ServeFile(w, r, debugFile)
	}))
	defer server.Close()
	t.Setenv("DEBUGINFOD_CACHE_PATH", t.TempDir())
	t.Setenv("DEBUGINFOD_URLS", server.URL)
	testkit.Equal(t, "from debuginfod, and then its cache", []any{lineOf(innermost()), lineOf(innermost()), asked}, []any{line, line, 1})
	t.Setenv("DEBUGINFOD_URLS", "")

	byID := filepath.Join(place, ".build-id", id[:2], id[2:]+".debug")
	testkit.Check(t, os.MkdirAll(filepath.Dir(byID), 0o755))
	testkit.Check(t, os.Symlink(crasher(t, "clang++", "-gdwarf-5"), byID))
	testkit.Equal(t, "line from another build's file", innermost("--symbols", place).Line, 0)
	testkit.Check(t, os.Rename(debugFile, byID))
	testkit.Equal(t, "by build id", lineOf(innermost("--symbols", place)), line)
}

// coreOf has gdb write the core, as the kernel's go wherever the machine's owner has sent them.
func coreOf(t *testing.T, program, way string) string {
	path := filepath.Join(t.TempDir(), "core")
	run(t, "gdb", "-nx", "-batch", "-ex", "run", "-ex", "generate-core-file "+path, "--args", program, way).expect(t, 0, "Saved corefile")
	return path
}

func TestCoresAreExplained(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "5")
	for _, way := range []string{"thread", "heap", "wild", "throw", "overflow"} {
		got := explain(t, coreOf(t, crasher(t, "g++"), way))
		checkCrash(t, way, got)
		testkit.Equal(t, "environment", got.Incidents[0].Environment["CUDA_VISIBLE_DEVICES"], "5")
	}
}

func TestCoreOfAProgramThatWasRebuilt(t *testing.T) {
	program := filepath.Join(t.TempDir(), "crashes")
	run(t, "cp", crasher(t, "g++"), program).expect(t, 0)
	core := coreOf(t, program, "null")
	run(t, "cp", crasher(t, "clang++", "-gdwarf-5"), program).expect(t, 0)
	incident := only(t, explain(t, core))
	testkit.Equal(t, "frame", []string{incident.Module, incident.Frames[0].Function, string(incident.Target)}, []string{"crashes", "", "0x10"})
}

func TestExplainRefusals(t *testing.T) {
	for _, path := range []string{"crash_test.go", "/bin/sh"} {
		got := run(t, gpuscope, "explain", path)
		got.expect(t, 1, "not a gpuscope report")
		testkit.Equal(t, "lines", strings.Count(got.stderr, "\n"), 1)
	}
	run(t, gpuscope, "explain", trainStep).expect(t, 0, "No crash", "The GPU mostly waits for the CPU")
}
