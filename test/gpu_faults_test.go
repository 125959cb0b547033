//go:build gpu

package test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

const frameworkFaults = "testdata/faults/frameworks.py"

func faultCommand(t *testing.T, way string) []string {
	switch way {
	case "scatter":
		return []string{cudaProgram(t, kernelFaultSource)}
	case "torch", "triton", "memory", "host":
		return []string{"python", frameworkFaults, way}
	}
	return []string{cudaProgram(t, faultsSource), way}
}

// With RECORD set to a directory, this keeps the dumps, for the tests that have no GPU.
func TestGPUFaults(t *testing.T) {
	gpuFaults["torch"] = gpuFault{name: "cudaErrorAssert", kernel: "index_elementwise_kernel"} // its dump is too large to keep
	defer delete(gpuFaults, "torch")
	for way := range gpuFaults {
		t.Run(way, func(t *testing.T) {
			dump := filepath.Join(cmp.Or(os.Getenv("RECORD"), t.TempDir()), way+".dump")
			got := under(t, "debug", append([]string{"--gpu-dump", dump}, faultCommand(t, way)...)...)
			t.Log(got.stderr)
			checkGPUFault(t, way, got.Explanation)
			checkGPUFault(t, way, explain(t, dump))
		})
	}
}

func TestGPUFaultUnderTrace(t *testing.T) {
	command := faultCommand(t, "scatter")
	got := under(t, "trace", command...)
	got.expect(t, 1, run(t, command...).stdout, "first reported by", "could be scatter, issued 1 time", "gpuscope debug -- "+command[0])
}

func TestGPUCheck(t *testing.T) {
	got := under(t, "debug", append([]string{"--check"}, faultCommand(t, "scatter")...)...)
	t.Log(got.stderr)
	checkSanitizerIncident(t, only(t, got.Explanation))
}

func TestGPUHang(t *testing.T) {
	got := under(t, "debug", append([]string{"--timeout", "3s"}, faultCommand(t, "hang")...)...)
	t.Log(got.stderr)
	got.expect(t, got.status, "had a kernel running: spin", marked(t, faultsSource, "hang"), "cudaDeviceSynchronize, called from main")
}

func TestGPUBreak(t *testing.T) {
	run(t, append([]string{gpuscope, "debug", "--break", "scatter"}, faultCommand(t, "scatter")...)...).expect(t, 0, "Breakpoint 1", "scatter<<<")
}

func TestGPUOutOfMemory(t *testing.T) {
	got := under(t, "trace", faultCommand(t, "memory")...)
	got.expect(t, 1, "ran out of GPU memory", "3.0 GiB on cuda:0", "segment of PyTorch's pool")
}

func TestGPUHostCrashInPyTorch(t *testing.T) {
	began := time.Now()
	got := under(t, "debug", faultCommand(t, "host")...)
	incident := only(t, got.Explanation)
	t.Logf("explained %v after the crash, with %d modules\n%s", time.Since(began)-time.Duration(incident.Time), len(incident.Modules), got.stderr)
	testkit.Equal(t, "place", lineOf(incident.ScriptFrames[1]), marked(t, frameworkFaults, "host"))
	for _, thread := range incident.Threads {
		testkit.Equal(t, "why a stack is cut", thread.Cut, "")
	}
	testkit.Equal(t, "kind", incident.Kind, report.Crash)
}
