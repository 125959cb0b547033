package watch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

// A real kill for memory needs a control group, so here the program plays the kernel and raises the count.
func TestAKillIsForMemoryOnlyIfTheKernelCountedOne(t *testing.T) {
	memoryCounters = filepath.Join(t.TempDir(), "vmstat")
	for count, want := range map[string][]report.IncidentKind{"7": nil, "8": {report.OutOfMemory}} {
		testkit.Check(t, os.WriteFile(memoryCounters, []byte("nr_free_pages 1\noom_kill 7\n"), 0o600))
		watcher := New(Options{})
		_, err := watcher.Start("/bin/sh", nil, func(bool) (*os.Process, error) {
			return os.StartProcess("/bin/sh", []string{"sh", "-c", `echo oom_kill "$0" >"$1"; kill -KILL $$`, count, memoryCounters}, new(os.ProcAttr))
		})
		testkit.Check(t, err)
		status, err := watcher.Wait()
		testkit.Check(t, err)
		testkit.Equal(t, "exit", launch.ExitOf(status).Signal, "SIGKILL")
		var got []report.IncidentKind
		incidents, _ := watcher.Results()
		for _, incident := range incidents {
			got = append(got, incident.Kind)
		}
		testkit.Equal(t, "incidents at a count of "+count, got, want)
	}
}
