//go:build gpu

package test

// These tests need an NVIDIA GPU with nvcc, and a `python` with PyTorch, JAX, CuPy and Triton.

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

// cudaProgram links cudart statically, as nvcc does by default.
func cudaProgram(t *testing.T, source string) string {
	path := filepath.Join(scratch, strings.TrimSuffix(filepath.Base(source), ".cu"))
	if _, err := os.Stat(path); err != nil {
		run(t, "nvcc", "-O2", "-lineinfo", "-arch=native", source, "-o", path, "-lcuda").expect(t, 0)
	}
	return path
}

// OTHER_CUPTI lists libraries to test besides the one that gpuscope finds.
func TestGPUTour(t *testing.T) {
	tour := cudaProgram(t, "testdata/cuda/tour.cu")
	bare := run(t, tour)
	runs := [][]string{{tour}, {tour, "reset"}}
	for _, library := range filepath.SplitList(os.Getenv("OTHER_CUPTI")) {
		runs = append(runs, []string{"--cupti", library, tour})
	}
	for _, arguments := range runs {
		got := trace(t, arguments...)
		checkCUDATour(t, got)
		testkit.Equal(t, "output", got.stdout, bare.stdout)
		testkit.Equal(t, "kernels of a range", launches(stats(t, "--range", "compute", got.path)), counts{"demo::scale<2>": 5})
		rows := testkit.Read(t, got.path)
		if download, wait := first(t, rows, report.Copy, "device to host"), first(t, rows, report.Call, "cudaStreamSynchronize"); download.End() > wait.End() {
			t.Errorf("the copy ended at %d, after the wait for it, at %d", download.End(), wait.End())
		}
	}
	testkit.Equal(t, "profiled", launches(trace(t, "--capture-range", "cudaProfilerApi", tour).Stats), counts{"profiled": 2})
}

func TestGPULaunchStorm(t *testing.T) {
	got := trace(t, cudaProgram(t, "../bench/workloads/launch_storm.cu"))
	expectWarnings(t, got.Stats)
	testkit.Equal(t, "calls", calls(got.Stats)["cudaLaunchKernel"], 501_000)
	testkit.Equal(t, "kernels", timedLaunches(got.Stats), counts{"tick": 501_000})
}

func TestGPUSuddenEnds(t *testing.T) {
	sudden := cudaProgram(t, "../bench/workloads/sudden_end.cu")
	for how, exit := range suddenEnds {
		paused, atOnce := trace(t, sudden, how, "200"), trace(t, sudden, how)
		testkit.Equal(t, how+": exit", *paused.Exit, exit)
		testkit.Equal(t, how+" after 200 ms", timedLaunches(paused.Stats), counts{"tick": 10_000})
		testkit.Equal(t, how+" at once", [2]int64{calls(atOnce.Stats)["cudaLaunchKernel"], launches(atOnce.Stats)["tick"]}, [2]int64{10_000, 10_000})
	}
}

func TestGPUOpenCL(t *testing.T) {
	t.Setenv("OCL_ICD_FILENAMES", "libnvidia-opencl.so.1")
	testkit.Equal(t, "device", strings.HasPrefix(trace(t, openCL(t, "tour")).Devices[0].Name, "NVIDIA"), true)
	checkOpenCLTour(t)
	checkOpenCLSuddenEnds(t)
	checkEveryWaitSavesTimes(t)
}

func TestGPUFrameworks(t *testing.T) {
	for framework, kernel := range map[string]string{"cupy": "^add_one$", "triton": "^add_one$", "jax": "add", "torch-graph": "CUDAFunctorOnSelf_add"} {
		t.Run(framework, func(t *testing.T) {
			got := trace(t, "python", "testdata/cuda/frameworks.py", framework)
			got.expect(t, 0, "7\n")
			expectWarnings(t, got.Stats)
			testkit.Equal(t, "launches", stats(t, "--name", kernel, got.path).Kernels[0].Timed, 7)
		})
	}
}

func TestGPUKernelTotalsMatchTorchProfiler(t *testing.T) {
	var wantCount, wantTotal, count, total int64
	_, err := fmt.Sscan(run(t, "python", "testdata/cuda/kernel_totals.py", "--torch-profiler").stdout, &wantCount, &wantTotal)
	testkit.Check(t, err)
	for _, row := range stats(t, "--range", "measured", trace(t, "python", "testdata/cuda/kernel_totals.py").path).Kernels {
		count, total = count+row.Timed, total+row.Total
	}
	t.Logf("gpuscope: %d kernels, %d ns; torch.profiler: %d kernels, %d ns", count, total, wantCount, wantTotal)
	testkit.Equal(t, "kernels", count, wantCount)
	testkit.Equal(t, "totals within 2%", math.Abs(float64(total)/float64(wantTotal)-1) <= 0.02, true)
}
