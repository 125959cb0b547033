package test

import (
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
)

func TestDelayAndDuration(t *testing.T) {
	got := trace(t, "--delay", "1s", "--duration", "1s", openCL(t, "puppet"), "flush=1", "sleep=1400", "finish=2", "sleep=1200", "flush=4")
	expectWarnings(t, got.Stats)
	testkit.Equal(t, "calls", calls(got.Stats), counts{"clFinish": 2})
}

func TestKeepLast(t *testing.T) {
	got := trace(t, "--keep-last", "1s", openCL(t, "puppet"), "flush=100000", "sleep=1500", "finish=100000")
	expectWarnings(t, got.Stats)
	testkit.Equal(t, "calls", calls(got.Stats), counts{"clFinish": 100_000})
}

func TestKeepLastStaysWithinItsSpool(t *testing.T) {
	arguments := []string{"--keep-last", "1h", "--spool-limit", "8MiB", openCL(t, "puppet")}
	for range 12 {
		arguments = append(arguments, "flush=80000", "sleep=200")
	}
	got := trace(t, append(arguments, "finish=7")...)
	expectWarnings(t, got.Stats, "keep-last-short")
	testkit.Equal(t, "the last calls", calls(got.Stats)["clFinish"], 7)
	testkit.Equal(t, "no more than the spool holds", got.Events <= 8<<20/16, true)
}

func TestDomainsCanBeLeftOut(t *testing.T) {
	trace(t, "-t", "cuda,NVTX", openCL(t, "puppet"), "flush=1").expect(t, 0, "made no call to cuda, nvtx")
}
