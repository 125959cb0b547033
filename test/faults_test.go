package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

const kernelFaultSource, faultsSource = "testdata/faults/kernel_fault.cu", "testdata/faults/faults.cu"

type gpuFault struct {
	name, kernel, source string
	lines                []string
}

var gpuFaults = map[string]gpuFault{
	"scatter":    {"cudaErrorIllegalAddress", "scatter", kernelFaultSource, []string{"the fault: block 3, thread 17"}},
	"misaligned": {"cudaErrorMisalignedAddress", "misaligned", faultsSource, []string{"misaligned"}},
	"assert":     {"cudaErrorAssert", "check", faultsSource, []string{"assert"}},
	"graph":      {"cudaErrorIllegalAddress", "gather", faultsSource, []string{"inlined", "graph"}},
	"triton":     {"cudaErrorIllegalAddress", "poke", "testdata/faults/frameworks.py", []string{"triton"}},
}

func checkGPUFault(t *testing.T, way string, got diagnose.Explanation) {
	t.Helper()
	incident, want := only(t, got), gpuFaults[way]
	testkit.Equal(t, way, []any{incident.Name, strings.Contains(incident.Kernel, want.kernel), findingIDs(got)}, []any{want.name, true, []string{"gpu-fault"}})
	for _, comment := range want.lines {
		if line := marked(t, want.source, comment); !slices.ContainsFunc(incident.Frames, func(frame report.StackFrame) bool { return lineOf(frame) == line }) {
			t.Errorf("%s: no frame is at %s: %+v", way, line, incident.Frames)
		}
	}
}

func checkSanitizerIncident(t *testing.T, incident report.Incident) {
	t.Helper()
	testkit.Equal(t, "incident", []any{incident.Name, incident.Access, incident.Kernel, lineOf(incident.Frames[0]), incident.Block, incident.GPUThread},
		[]any{"cudaErrorIllegalAddress", "write", "scatter", "kernel_fault.cu:9", &[3]uint32{3, 0, 0}, &[3]uint32{17, 0, 0}})
	testkit.Equal(t, "it has an allocation", incident.Allocation != nil, true)
}

const recorded = "testdata/faults/recorded/"

func recordedDump(t *testing.T, way string) string {
	path := filepath.Join(t.TempDir(), way)
	run(t, "sh", "-c", `gzip -dc "$0" >"$1"`, recorded+way+".dump.gz", path).expect(t, 0)
	return path
}

func TestRecordedGPUDumps(t *testing.T) {
	for way := range gpuFaults {
		checkGPUFault(t, way, explain(t, recordedDump(t, way)))
	}
	for way, want := range map[string][2]*[3]uint32{"scatter": {}, "graph": {{1, 0, 0}}, "assert": {{2, 0, 0}, {7, 0, 0}}} {
		incident := only(t, explain(t, recordedDump(t, way)))
		testkit.Equal(t, way+": block and thread", [2]*[3]uint32{incident.Block, incident.GPUThread}, want)
	}
	run(t, gpuscope, "explain", recordedDump(t, "hang")).expect(t, 0, "had a kernel running: spin", marked(t, faultsSource, "hang"))
}

// The shell plays the driver, which writes the dump where it is told to and then aborts.
func TestDumpAndAbortAreOneIncident(t *testing.T) {
	const driver = `test "$CUDA_ENABLE_COREDUMP_ON_EXCEPTION" = 1 && head -c "$1" "$0" >"${CUDA_COREDUMP_FILE%\%p}$$"; kill -ABRT $$`
	kept := filepath.Join(t.TempDir(), "kept")
	got := under(t, "debug", "--gpu-dump", kept, "sh", "-c", driver, recordedDump(t, "scatter"), "1G")
	got.expect(t, 134, "scatter at", "kernel_fault.cu:9", "gpuscope debug --check -- sh")
	checkGPUFault(t, "scatter", got.Explanation)
	checkGPUFault(t, "scatter", explain(t, kept))
	under(t, "debug", "sh", "-c", driver, kept, "5000").expect(t, 134, "could not be read", "was cut", "SIGABRT")
}

func withTool(t *testing.T, name, script string) {
	place := t.TempDir()
	testkit.Check(t, os.WriteFile(filepath.Join(place, name), []byte("#!/bin/sh\n"+script), 0o700))
	t.Setenv("PATH", place+":"+os.Getenv("PATH"))
}

func TestRecordedSanitizerLogs(t *testing.T) {
	withTool(t, "compute-sanitizer", `cat $LOGS >"${2%\%p}77"; exit 1`)
	check := func(logs ...string) explained {
		return under(t, "debug", "--check", "--env", "LOGS="+recorded+strings.Join(logs, ".log "+recorded)+".log", "true")
	}
	checkSanitizerIncident(t, only(t, check("scatter").Explanation))
	check("overrun", "overrun", "misaligned", "assert").expect(t, 1, "thread (9,0,0) of block (1,0,0), and 1 more thread", "at offset 4,120 of the allocation of 4,096 bytes",
		"fetch at faults.cu:16, from gather at faults.cu:20", "cudaErrorMisalignedAddress in misaligned", "An assertion failed in a kernel")
}

func TestBreakStartsTheDebugger(t *testing.T) {
	run(t, gpuscope, "debug", "--env", "PATH=/nowhere", "--env", "CUDA_HOME=/nowhere", "--break", "k", "/bin/true").expect(t, 125, "cuda-gdb is not on PATH")
	withTool(t, "cuda-gdb", `exec gdb -nx -batch "$@"`)
	line := marked(t, crashesSource, "shade")
	run(t, gpuscope, "debug", "--break", line, crasher(t, "g++", "-O0", "-gdwarf-4", "-no-pie"), "null").expect(t, 0, "Breakpoint 1, mesh::shade", line)
	run(t, gpuscope, "debug", "--break", "k\nshell true", "true").expect(t, 125, "on one line")
}

func TestSuspectsOfAFaultUnderTrace(t *testing.T) {
	run(t, gpuscope, "explain", recorded+"scatter.parquet").expect(t, 0, "first reported by cudaMemcpy", "could be scale, issued 100 times", "could be scatter, issued 1 time",
		"gpuscope debug -- ./kernel_fault")
}

func TestOutOfGPUMemory(t *testing.T) {
	var rows []testkit.Row
	add := func(kind report.Kind, name, failure string, address, bytes uint64) {
		op := report.Op{Kind: kind, Name: name, Error: failure, Process: 5, Thread: 5, Device: map[bool]string{true: "cuda:0"}[name == "device"]}
		rows = append(rows, testkit.Row{Op: op, Start: int64(len(rows)), Issued: report.Unknown, Address: address, Bytes: bytes})
	}
	add(report.Alloc, "device", "", 1, 8<<30)
	add(report.Alloc, "device", "", 2, 1<<30)
	add(report.Free, "device", "", 1, 8<<30)
	add(report.Alloc, "device", "", 1, 2<<30)
	add(report.Alloc, "pinned", "", 3, 9<<30)
	add(report.Call, "cudaMalloc", "cudaErrorMemoryAllocation", 0, 0)
	add(report.Free, "device", "", 2, 1<<30)
	for code, incidents := range []int{0, 1} {
		got := explain(t, testkit.Write(t, report.Run{Exit: &report.Exit{Code: code}, Processes: []report.Process{{ID: 5, Pool: "PyTorch"}}}, rows[3:], rows[:3]))
		testkit.Equal(t, fmt.Sprint("incidents at exit ", code), len(got.Incidents), incidents)
		testkit.Equal(t, "evidence", got.Findings[0].Evidence, []string{"this process held 3.0 GiB when it got cudaErrorMemoryAllocation",
			"2.0 GiB on cuda:0, allocated at 3 ns: probably a segment of PyTorch's pool", "1.0 GiB on cuda:0, allocated at 1 ns: probably a segment of PyTorch's pool"})
	}
}

func TestCrashPage(t *testing.T) {
	p := view(t, under(t, "debug", "sh", "-c", `echo "$1" >&2; "$0" overflow; "$0" thread`, crasher(t, "g++"), markup).path, recorded+"scatter.parquet")
	p.open("summary")
	p.reads(".summary", "Stack overflow", "A null pointer was followed")
	p.Click("a", "Stacks and all the facts")
	p.reads("#page", "3 incidents", "recurse", " frames", markup)
	p.Click("a", "read of 0x10")
	p.reads("#page", "phase: main", "mesh::shade", "inlined", marked(t, crashesSource, "null"))
	for _, part := range [][2]string{{"idler", marked(t, crashesSource, "idle")}, {"Registers", "rip"}, {"Modules", "libstdc++.so.6"}} {
		p.Await(fmt.Sprintf(`($$("summary").find((e) => e.innerText.includes(%q)).click(), true)`, part[0]))
		p.reads("#page", part[1])
	}
	p.open("crash?incident=2")
	p.reads("#page", "could be scatter", "Last GPU calls", "cudaErrorIllegalAddress")
	run(t, gpuscope, "export", "--to", "html", "-o", "-", recorded+"scatter.parquet").expect(t, 0, "faulted on the GPU", "could be scatter")
}
