package test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

var tourKernels = counts{"demo::scale<2>": 5, "in_graph": 12, "by_driver": 1, "profiled": 2}

// checkCUDATour holds a trace of testdata/cuda/tour.cu, live or played back, to what the program did.
func checkCUDATour(t *testing.T, got traced) {
	t.Helper()
	got.expect(t, 0)
	expectWarnings(t, got.Stats)
	testkit.Equal(t, "launches", launches(got.Stats), tourKernels)
	testkit.Equal(t, "timed", timedLaunches(got.Stats), tourKernels)
	testkit.Equal(t, "bytes", transferred(got.Stats), counts{"host to device": 1 << 20, "device to host": 1 << 19, "memset": 1 << 20})
	testkit.Equal(t, "failures", failures(got.Stats), counts{"cudaLaunchKernel cudaErrorInvalidValue": 1, "cudaMalloc cudaErrorMemoryAllocation": 1})
	for name, want := range (counts{"cudaLaunchKernel": 11, "cuLaunchKernel": 1, "cudaGraphLaunch": 4, "cuMemAlloc": 0, "cudaGetDevice": 0}) {
		testkit.Equal(t, name, calls(got.Stats)[name], want)
	}
	if !slices.ContainsFunc(got.Notices, func(n report.Notice) bool { return n.ID == "query-calls-omitted" }) {
		t.Error("the report does not say that query calls were left out")
	}
	testkit.Equal(t, "device", strings.HasPrefix(got.Devices[0].Name, "NVIDIA"), true)

	rows := testkit.Read(t, got.path)
	scale := first(t, rows, report.Kernel, "demo::scale<2>")
	testkit.Equal(t, "kernel", []any{scale.Detail, scale.Device, scale.Grid, scale.Block, scale.SharedBytes, scale.Registers > 0},
		[]any{"_ZN4demo5scaleILi2EEEvPf", "cuda:0", [3]uint64{4, 2, 1}, [3]uint32{64, 1, 1}, uint32(384), true})
	testkit.Equal(t, "in a graph", first(t, rows, report.Kernel, "in_graph").Graph != 0, true)
	testkit.Equal(t, "upload", first(t, rows, report.Copy, "host to device").Detail, "pageable")
	testkit.Equal(t, "download", first(t, rows, report.Copy, "device to host").Detail, "pinned")
	testkit.Equal(t, "stream waited for", first(t, rows, report.Sync, "wait for stream").Stream, scale.Stream)
	allocated, freed := first(t, rows, report.Alloc, "device"), first(t, rows, report.Free, "device")
	testkit.Equal(t, "memory", []uint64{allocated.Bytes, allocated.Address}, []uint64{1 << 20, freed.Address})
	expectWorkFollowsItsCall(t, rows, 0)
}

func player(t *testing.T) string { return program(t, "testdata/fakecuda/play.c", "-rdynamic", "-ldl") }

func fakeCUPTI(t *testing.T) string {
	return program(t, "testdata/fakecuda/cupti.c", "-shared", "-fPIC")
}

const recording = "testdata/fakecuda/tour-13.txt"

func play(t *testing.T, flags []string, ending ...string) traced {
	t.Helper()
	return trace(t, slices.Concat([]string{"--cupti", fakeCUPTI(t)}, flags, []string{player(t), recording}, ending)...)
}

func TestRecordedCUDA(t *testing.T) {
	for _, major := range []string{"12", "13"} {
		t.Run("CUPTI "+major, func(t *testing.T) {
			checkCUDATour(t, trace(t, "--cupti", fakeCUPTI(t), player(t), "testdata/fakecuda/tour-"+major+".txt"))
		})
	}
}

func TestAllCalls(t *testing.T) {
	got := play(t, []string{"--all-calls"})
	testkit.Equal(t, "cudaGetDevice", calls(got.Stats)["cudaGetDevice"], 1)
	testkit.Equal(t, "notices", got.Notices, nil)
}

func TestProfilerRange(t *testing.T) {
	testkit.Equal(t, "kernels", timedLaunches(play(t, []string{"--capture-range", "cudaProfilerApi"}).Stats), counts{"profiled": 2})
}

func TestCUDATimesAreFlushedBeforeAKill(t *testing.T) {
	got := play(t, nil, "kill-after-pause")
	got.expect(t, 137)
	testkit.Equal(t, "kernels", timedLaunches(got.Stats), tourKernels)
}

func TestCUDALaunchesWithNoTimesStillCount(t *testing.T) {
	got := play(t, nil, "kill-in", "cudaStreamSynchronize_v3020")
	expectWarnings(t, got.Stats, "untimed-work")
	testkit.Equal(t, "unfinished", unfinished(got.Stats), counts{"cudaStreamSynchronize": 1})
	testkit.Equal(t, "kernels", got.Kernels, []analysis.KernelRow{{Name: "demo::scale<2>", Timing: analysis.Timing{Count: 5}},
		{Name: "profiled", Timing: analysis.Timing{Count: 2}}, {Name: "by_driver", Timing: analysis.Timing{Count: 1}}})
}

func TestDriverLossIsCounted(t *testing.T) {
	got := play(t, []string{"--env", "FAKE_DROPPED=4"})
	expectWarnings(t, got.Stats, "driver-dropped")
	testkit.Equal(t, "some lost", got.Lost >= 4, true)
}

func TestCUPTITroubleCostsTheProgramNothing(t *testing.T) {
	for _, c := range []struct{ flag, value, notice, cause string }{
		{"--cupti", "/no/libcupti.so", "cupti-unusable", "cannot be loaded"},
		{"--cupti", testkit.Compile(t, t.TempDir()+"/stub.so", "-shared", "-xc", os.DevNull), "cupti-unusable", "has no cuptiGetVersion"},
		{"--env", "FAKE_VERSION=17", "cupti-version", "older than CUDA 12"},
		{"--env", "FAKE_VERSION=140000", "cupti-version", "newer than CUDA 13"},
		{"--env", "FAKE_SUBSCRIBE=39", "cupti-taken", "Turn the other profiler off"},
		{"--env", "FAKE_SUBSCRIBE=15", "cupti-refused", "CUPTI_ERROR_FAKE"},
	} {
		got := play(t, []string{c.flag, c.value})
		got.expect(t, 0, c.cause)
		expectWarnings(t, got.Stats, c.notice, "empty")
	}
}

func TestCUPTIIsFound(t *testing.T) {
	library, err := os.ReadFile(fakeCUPTI(t))
	testkit.Check(t, err)
	for _, c := range []struct{ variable, value, place string }{
		{"LD_PRELOAD", "site-packages/torch/lib/libtorch.so", "site-packages/nvidia/cu13/lib/libcupti.so.13"},
		{"LD_PRELOAD", "dist-packages/cupy/core.so", "dist-packages/nvidia/cuda_cupti/lib/libcupti.so.12"},
		{"LD_PRELOAD", "lib64/libcudart.so.12", "lib64/../extras/CUPTI/lib64/libcupti.so.12"},
		{"LD_LIBRARY_PATH", "lib", "lib/libcupti.so.13"},
		{"CUDA_HOME", "cuda", "cuda/extras/CUPTI/lib64/libcupti.so.13"},
	} {
		root := t.TempDir() + "/"
		if c.variable == "LD_PRELOAD" {
			testkit.Compile(t, root+c.value, "-shared", "-xc", os.DevNull)
		}
		testkit.Check(t, os.MkdirAll(filepath.Dir(root+c.place), 0o755))
		testkit.Check(t, os.WriteFile(root+c.place, library, 0o755))
		got := trace(t, "--env", c.variable+"="+root+c.value, player(t), recording)
		testkit.Equal(t, "library", slices.Collect(maps.Keys(testkit.Open(t, got.path).Run.Processes[0].Libraries)), []string{root + c.place})
	}
}
