package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

func checkOpenCLTour(t *testing.T) {
	tour := openCL(t, "tour")
	bare, got := run(t, tour), trace(t, tour)
	bare.expect(t, 3, "no list: flags 0, list 0 0 {0 0}, profiling -7", "sum 192")
	got.expect(t, 3, "4 × tick", "1 × clBuildProgram: CL_BUILD_PROGRAM_FAILURE")
	testkit.Equal(t, "what the program saw", got.stdout, bare.stdout)
	expectWarnings(t, got.Stats)
	testkit.Equal(t, "kernels", timedLaunches(got.Stats), counts{"tick": 4})
	testkit.Equal(t, "bytes", transferred(got.Stats), counts{"host to device": 4096, "memset": 2048, "device to device": 1024, "device to host": 516})
	testkit.Equal(t, "failures", failures(got.Stats), counts{"clBuildProgram CL_BUILD_PROGRAM_FAILURE": 1, "clCreateBuffer CL_INVALID_BUFFER_SIZE": 1,
		"clEnqueueNDRangeKernel CL_INVALID_WORK_DIMENSION": 1, "clGetEventProfilingInfo CL_PROFILING_INFO_NOT_AVAILABLE": 3})
	testkit.Equal(t, "the agent's own calls", calls(got.Stats)["clGetEventInfo"]+calls(got.Stats)["clRetainEvent"], 0)

	rows := testkit.Read(t, got.path)
	kernel := first(t, rows, report.Kernel, "tick")
	testkit.Equal(t, "global size", kernel.Grid, [3]uint64{8, 6, 1})
	testkit.Equal(t, "local size", kernel.Block, [3]uint32{4, 2, 1})
	if wait := first(t, rows, report.Call, "clWaitForEvents"); kernel.End() > wait.End() {
		t.Errorf("the kernel ended at %d, after the wait for it, at %d", kernel.End(), wait.End())
	}
	expectWorkFollowsItsCall(t, rows, 0)
	run(t, gpuscope, "stats", got.path).expect(t, 0, "Log: build log", "no_such_name")
}

func TestOpenCLTour(t *testing.T) { checkOpenCLTour(t) }

func TestLoaderWithNoLayers(t *testing.T) {
	t.Setenv("LD_LIBRARY_PATH", cudaToolkit(t, "12")+"/lib")
	run(t, "ldd", openCL(t, "tour")).expect(t, 0, "cuda-12")
	testkit.Equal(t, "kernels", timedLaunches(trace(t, openCL(t, "tour")).Stats), counts{"tick": 4})
}

func TestLoaderOpenedAtRunTime(t *testing.T) {
	opener := program(t, "testdata/opencl/opener.c", "-ldl")
	got := trace(t, opener, "libOpenCL.so.1")
	testkit.Equal(t, "what the program saw", got.stdout, "before: absent\nnext puts: libc's\nstatus 0\nstatus 0\nstatus 0\n")
	testkit.Equal(t, "calls", calls(got.Stats), counts{"clGetPlatformIDs": 3})
}

func TestAddressSanitizerStillStarts(t *testing.T) {
	sanitized := testkit.Compile(t, t.TempDir()+"/sanitized", "testdata/opencl/puppet.c", "-fsanitize=address", "-lOpenCL")
	got := trace(t, sanitized, "flush=3", "threads=4")
	got.expect(t, 0)
	testkit.Equal(t, "calls", calls(got.Stats), counts{"clFlush": 4003})
}

func TestClpeak(t *testing.T) {
	got := trace(t, "clpeak", "--kernel-latency")
	got.expect(t, 0, "Kernel launch latency")
	expectWarnings(t, got.Stats)
	testkit.Equal(t, "launches", got.Kernels[0].Timed, 20002)
	expectWorkFollowsItsCall(t, testkit.Read(t, got.path), 0)
}

func TestFFmpeg(t *testing.T) {
	command := strings.Fields("ffmpeg -v error -init_hw_device opencl=cl -filter_hw_device cl -f lavfi -i testsrc=size=64x48 -frames:v 5 " +
		"-vf format=gray,hwupload,avgblur_opencl=2,hwdownload,format=gray -f md5 -")
	bare, got := run(t, command...), trace(t, command...)
	bare.expect(t, 0, "MD5=")
	testkit.Equal(t, "picture", got.stdout, bare.stdout)
	testkit.Equal(t, "kernels", timedLaunches(got.Stats), counts{"avgblur_horiz": 5, "avgblur_vert": 5})
	testkit.Equal(t, "bytes", transferred(got.Stats), counts{"host to device": 5 * 64 * 48, "device to host": 5 * 64 * 48})
}

func TestPyOpenCL(t *testing.T) {
	got := trace(t, "/usr/bin/python3", "testdata/opencl/twice.py")
	got.expect(t, 0, "32768.0")
	testkit.Equal(t, "kernels", timedLaunches(got.Stats), counts{"twice": 5})
	testkit.Equal(t, "bytes", transferred(got.Stats), counts{"host to device": 4096, "device to host": 4096})
}

func TestDuckDBReadsAReport(t *testing.T) {
	duckdb, got := tool(t, "duckdb/bin/duckdb"), trace(t, openCL(t, "tour"))
	query := `SELECT c.name, k.name, k.grid_x, count(k.duration_ns), sum(k.duration_ns), (SELECT count(*) FROM events)
		FROM events k JOIN events c USING (correlation) WHERE k.kind = 'kernel' AND c.kind = 'call' GROUP BY ALL`
	ran := run(t, duckdb, "-csv", "-noheader", "-c", "CREATE VIEW events AS FROM '"+got.path+"'; "+query)
	ran.expect(t, 0, fmt.Sprintf("clEnqueueNDRangeKernel,tick,8,4,%d,%d", got.Kernels[0].Total, got.Events))
}
