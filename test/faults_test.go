package test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

const kernelFaultSource, faultsSource = "testdata/faults/kernel_fault.cu", "testdata/faults/faults.cu"

var gpuFaults = map[string]struct {
	name, kernel, source string
	lines                []string
}{
	"scatter":    {"cudaErrorIllegalAddress", "scatter", kernelFaultSource, []string{"the fault: block 3, thread 17"}},
	"misaligned": {"cudaErrorMisalignedAddress", "misaligned", faultsSource, []string{"misaligned"}},
	"assert":     {"cudaErrorAssert", "check", faultsSource, []string{"assert"}},
	"graph":      {"cudaErrorIllegalAddress", "gather", faultsSource, []string{"inlined", "graph"}},
	"torch":      {"cudaErrorAssert", "index_elementwise_kernel", "", nil},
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
