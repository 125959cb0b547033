package test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

const crashesSource = "testdata/crashes/crashes.cc"

// crasher is optimised, so it has no frame pointers.
func crasher(t *testing.T, compiler string, flags ...string) string {
	t.Helper()
	path := filepath.Join(scratch, "crashers", strings.NewReplacer("/", "", " ", "").Replace(compiler+strings.Join(flags, "")), "crashes")
	if _, err := os.Stat(path); err != nil {
		testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		run(t, slices.Concat([]string{compiler, "-O2", "-g", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-Wall", "-Werror", "-pthread", crashesSource, "-o", path}, flags)...).expect(t, 0)
	}
	return path
}

// explained is a finished run, with what `explain --json` says of it.
type explained struct {
	result
	diagnose.Explanation
	path string
}

func explain(t *testing.T, arguments ...string) (parsed diagnose.Explanation) {
	t.Helper()
	ran := run(t, append([]string{gpuscope, "explain", "--json"}, arguments...)...)
	if err := json.Unmarshal([]byte(ran.stdout), &parsed); err != nil {
		t.Fatalf("explain: %v\n%s", err, ran.stderr)
	}
	return parsed
}

func under(t *testing.T, command string, arguments ...string) explained {
	t.Helper()
	path := newReport(t)
	ran := run(t, slices.Concat([]string{gpuscope, command, "-o", path}, arguments)...)
	return explained{ran, explain(t, path), path}
}

func only(t *testing.T, e diagnose.Explanation) report.Incident {
	t.Helper()
	if len(e.Incidents) != 1 {
		t.Fatalf("want one incident, got %q", e.Headlines)
	}
	return e.Incidents[0]
}

func findingIDs(e diagnose.Explanation) (ids []string) {
	for _, finding := range e.Findings {
		ids = append(ids, finding.ID)
	}
	return ids
}

// marked gives FILE:LINE for the line that ends in a comment.
func marked(t *testing.T, source, comment string) string {
	t.Helper()
	content, err := os.ReadFile(source)
	testkit.Check(t, err)
	at := slices.IndexFunc(strings.Split(string(content), "\n"), regexp.MustCompile(`(//|#) `+comment+`$`).MatchString)
	if at < 0 {
		t.Fatalf("no line of %s is marked %s", source, comment)
	}
	return fmt.Sprint(filepath.Base(source), ":", at+1)
}

func lineOf(frame report.StackFrame) string {
	return fmt.Sprint(filepath.Base(frame.File), ":", frame.Line)
}

var crashes = map[string]struct{ signal, access, target, finding, line string }{
	"null":     {"SIGSEGV", "read", "0x10", "null-pointer", "null"},
	"write":    {"SIGSEGV", "write", "0x0", "null-pointer", "write"},
	"memcpy":   {"SIGSEGV", "write", "0x0", "null-pointer", "memcpy"},
	"literal":  {"SIGSEGV", "write", "any", "read-only-write", "literal"},
	"call":     {"SIGSEGV", "execute", "0x0", "null-call", "call"},
	"wild":     {"SIGSEGV", "read", "0x4141414141414141", "non-canonical", "wild"},
	"overflow": {"SIGSEGV", "write", "any", "stack-overflow", ""},
	"smash":    {"SIGSEGV", "execute", "0x4141414141414141", "stack-smashed", ""},
	"throw":    {"SIGABRT", "", "", "uncaught-exception", "throw"},
	"assert":   {"SIGABRT", "", "", "assertion", "assert"},
	"heap":     {"SIGABRT", "", "", "heap-corruption", "heap"},
	"abort":    {"SIGABRT", "", "", "unknown-cause", "abort"},
	"divide":   {"SIGFPE", "", "", "division", "divide"},
	"trap":     {"SIGILL", "", "", "illegal-instruction", "trap"},
	"bus":      {"SIGBUS", "read", "any", "cut-mapping", "bus"},
	"again":    {"SIGSEGV", "read", "0x10", "null-pointer", "null"},
	"reporter": {"SIGSEGV", "read", "0x10", "null-pointer", "null"},
	"thread":   {"SIGSEGV", "read", "0x10", "null-pointer", "null"},
	"exit":     {"SIGSEGV", "read", "0x10", "null-pointer", "null"},
}

func checkCrash(t *testing.T, way string, got diagnose.Explanation) {
	t.Helper()
	incident, want := only(t, got), crashes[way]
	if want.target == "any" && incident.Target != "" {
		want.target = string(incident.Target)
	}
	testkit.Equal(t, way, []string{incident.Name, incident.Access, string(incident.Target), strings.Join(findingIDs(got), " ")}, []string{want.signal, want.access, want.target, want.finding})
	if want.line != "" && !strings.HasSuffix(got.Findings[0].Place, marked(t, crashesSource, want.line)) {
		t.Errorf("%s: the finding is in %s, not at %s", way, got.Findings[0].Place, marked(t, crashesSource, want.line))
	}
	if way != "smash" {
		testkit.Equal(t, way+": phase", incident.Phase, map[bool]string{true: "exit", false: "main"}[way == "exit"])
	}
}

func TestEachCrashIsExplained(t *testing.T) {
	for way := range crashes {
		bare, got := run(t, "sh", "-c", `"$@"; exit $?`, "sh", crasher(t, "g++"), way), under(t, "debug", crasher(t, "g++"), way)
		got.expect(t, bare.status, got.Findings[0].Title)
		checkCrash(t, way, got.Explanation)
	}
}

func TestFactsOfACrash(t *testing.T) {
	got := under(t, "debug", "--env", "CUDA_VISIBLE_DEVICES=3", "--env", "EDITOR=ed", crasher(t, "g++"), "throw")
	incident := only(t, got.Explanation)
	testkit.Equal(t, "exception", incident.Exception, "std::out_of_range")
	testkit.Equal(t, "last line", strings.Fields(incident.Stderr[len(incident.Stderr)-1]), strings.Fields("what(): no such vertex"))
	testkit.Equal(t, "environment", [2]string{incident.Environment["CUDA_VISIBLE_DEVICES"], incident.Environment["EDITOR"]}, [2]string{"3", ""})
	testkit.Equal(t, "program counter", incident.Registers["rip"], incident.Frames[0].Address)
	var loaded []string
	for _, m := range incident.Modules {
		loaded = append(loaded, m.Name)
	}
	testkit.Equal(t, "load order", loaded[:3], []string{"crashes", "linux-vdso.so.1", "libstdc++.so.6"})
	testkit.Equal(t, "version and build id", [2]bool{strings.HasPrefix(incident.Modules[2].Version, "6.0."), len(incident.Modules[2].BuildID) == 40}, [2]bool{true, true})
	run(t, gpuscope, "explain", "--stacks", got.path).expect(t, 0, "it says: no such vertex", "rsp=0x", "Modules, in load order", "CUDA_VISIBLE_DEVICES=3")
}

var gdbFrame = regexp.MustCompile(`(?m)^(Thread \d+ )|^#\d+ .* at (?:.*/)?(crashes\.cc:\d+)$`)

func TestStacksAreThoseOfGDB(t *testing.T) {
	for _, build := range [][]string{{"g++"}, {"g++", "-O0", "-gdwarf-4", "-no-pie"}, {"g++", "-gz", "-static"}, {"clang++", "-gdwarf-5"}} {
		for _, way := range []string{"thread", "throw", "reporter", "call"} {
			program := crasher(t, build[0], build[1:]...)
			var want, got [][]string
			said := run(t, "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "handle SIGSEGV "+map[bool]string{true: "nostop", false: "stop"}[way == "reporter"],
				"-ex", "run", "-ex", "echo stacks:\\n", "-ex", "thread apply all bt", "--args", program, way).stdout
			_, said, _ = strings.Cut(said, "stacks:")
			for _, line := range gdbFrame.FindAllStringSubmatch(said, -1) {
				if line[1] != "" {
					want = append(want, nil)
				} else {
					want[len(want)-1] = append(want[len(want)-1], line[2])
				}
			}
			for _, thread := range only(t, under(t, "debug", program, way).Explanation).Threads {
				got = append(got, nil)
				for _, frame := range thread.Frames {
					if strings.HasSuffix(frame.File, "crashes.cc") {
						got[len(got)-1] = append(got[len(got)-1], lineOf(frame))
					}
				}
				testkit.Equal(t, "why the stack is cut", thread.Cut, "")
			}
			slices.SortFunc(got, slices.Compare)
			slices.SortFunc(want, slices.Compare)
			testkit.Equal(t, fmt.Sprint(build, way), got, want)
		}
	}
}

func TestInlinedFramesAndDeepStacks(t *testing.T) {
	frames := only(t, under(t, "debug", crasher(t, "g++"), "null").Explanation).Frames
	testkit.Equal(t, "innermost", []any{frames[0].Inlined, strings.HasSuffix(frames[0].Function, "colour_of"), frames[1].Function, frames[1].Inlined}, []any{true, true, "mesh::shade", false})
	deep := under(t, "debug", crasher(t, "g++"), "overflow")
	deep.expect(t, 139, "recurse", " times", "main at")
	testkit.Equal(t, "few frames are kept", len(only(t, deep.Explanation).Frames) < 500, true)
	smashed := only(t, under(t, "debug", crasher(t, "g++"), "smash").Explanation)
	testkit.Equal(t, "a smashed stack", []any{len(smashed.Frames), smashed.Frames[0].Function, smashed.Threads[0].Cut}, []any{1, "smash", report.CutDamaged})
}

func TestHandledFaultsAreNoCrash(t *testing.T) {
	source := filepath.Join(t.TempDir(), "main.go")
	testkit.Check(t, os.WriteFile(source, []byte("package main\nfunc main() { defer func() { println(recover() != nil) }(); var p *int; println(*p) }"), 0o600))
	run(t, "go", "build", "-o", source+".out", source).expect(t, 0)
	for saying, command := range map[string][]string{"recovered": {crasher(t, "g++"), "handled"}, "true": {source + ".out"}} {
		got := under(t, "debug", command...)
		got.expect(t, 0, saying, "no crash was seen")
		run(t, gpuscope, "explain", "--json", got.path).expect(t, 0, `"incidents": []`)
	}
}

func TestPythonFrames(t *testing.T) {
	const script = "testdata/crashes/nested.py"
	for _, python := range append(filepath.SplitList(os.Getenv("OTHER_PYTHONS")), "/usr/bin/python3") {
		for _, flag := range []string{"-B", "-Xfaulthandler"} {
			got := under(t, "debug", python, flag, script)
			incident := only(t, got.Explanation)
			testkit.Equal(t, "target", incident.Target, "0x8")
			frames := incident.ScriptFrames
			if len(frames) < 3 {
				t.Fatalf("%s has the frames %v", python, frames)
			}
			testkit.Equal(t, python, []string{frames[0].Function, frames[1].Function, lineOf(frames[1]), lineOf(frames[2])}, []string{"string_at", "größe", marked(t, script, "python"), marked(t, script, "work")})
			testkit.Equal(t, "threads with frames", len(incident.Threads[1].ScriptFrames) > 0, true)
		}
	}
}

func driverCrasher(t *testing.T) string {
	return program(t, "testdata/crashes/driver.c", "-g", "-Wno-unused-function", "-lOpenCL")
}

func TestSecretsStayOut(t *testing.T) {
	const secret = "hunter2hunter2"
	for _, command := range []string{"debug", "trace"} {
		got := under(t, command, "--env", "NVIDIA_API_KEY="+secret+"a", "--env", "HF_TOKEN="+secret+"b", "env", "DB_PASSWORD="+secret+"c",
			"sh", "-c", `export MADE_KEY=$(echo "$HF_TOKEN" | tr b e); echo "$HF_TOKEN $DB_PASSWORD $MADE_KEY" >&2; exec "$0" "$@"`, driverCrasher(t), secret+"a", "--api-key="+secret+"d")
		content, err := os.ReadFile(got.path)
		testkit.Check(t, err)
		testkit.Equal(t, command+" keeps a secret", strings.Contains(string(content), secret), false)
		testkit.Equal(t, "the variable", only(t, got.Explanation).Environment["NVIDIA_API_KEY"], "(hidden)")
	}
}

func TestCrashInTheDriverUnderTrace(t *testing.T) {
	program := driverCrasher(t)
	got := under(t, "trace", "sh", "-c", `"$0"; exit $?`, program)
	got.expect(t, 139, "A null handle or pointer reached the driver", "clSetKernelArg, called from crash at", marked(t, "testdata/crashes/driver.c", "driver"),
		"clCreateBuffer returned CL_INVALID_BUFFER_SIZE")
	calls := only(t, got.Explanation).LastCalls[0].Calls
	testkit.Equal(t, "in progress", []any{calls[len(calls)-1].Name, calls[len(calls)-1].Unfinished}, []any{"clSetKernelArg", true})

	testkit.Equal(t, "at exit", findingIDs(under(t, "debug", program, "exit").Explanation), []string{"call-after-shutdown"})
	under(t, "debug", program, "handle").expect(t, 139, "A null handle", "clFinish, called from main")

	under(t, "trace", "sh", "-c", `"$0" null; exit $?`, crasher(t, "g++")).expect(t, 139, "had not used the GPU", "gpuscope debug")
	checkCrash(t, "null", under(t, "debug", "sh", "-c", `"$0" null; exit $?`, crasher(t, "g++")).Explanation)
	under(t, "trace", "--no-ptrace", program).expect(t, 139, "driver was not watched, as --no-ptrace was given")
}

// The agent copies a range's name, so a bad one crashes there, where with no tool it would be ignored.
func TestCrashInTheAgentIsOwnedUpTo(t *testing.T) {
	source := filepath.Join(t.TempDir(), "bad_name.c")
	testkit.Check(t, os.WriteFile(source, []byte("#include <nvtx3/nvToolsExt.h>\nint main(void) { nvtxMarkA((char *)16); }\n"), 0o600))
	program := testkit.Compile(t, source+".out", "-isystem", cudaToolkit(t, "13")+"/include", source, "-ldl")
	under(t, "trace", program).expect(t, 139, "The crash is inside gpuscope's tracing", "gpuscope bisect -- "+program)
	testkit.Equal(t, "domains to blame", bisected(t, program).Domains, []string{"nvtx"})
}
