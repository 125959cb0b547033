package crash_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/crash"
	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

func output(t *testing.T, command ...string) []byte {
	said, err := exec.Command(command[0], command[1:]...).Output()
	testkit.Check(t, err)
	return said
}

// crashed returns a program, and its core.
func crashed(t *testing.T) (program string, core []byte) {
	place := t.TempDir()
	testkit.Check(t, os.WriteFile(place+"/p.c", []byte("static void set(int *p) { *p = 1; }\nint main(int count, char **_) { set((int *)(count * 8L)); return count; }\n"), 0o600))
	program = testkit.Compile(t, place+"/p", "-g", "-O0", place+"/p.c")
	output(t, "gdb", "-nx", "-batch", "-ex", "run", "-ex", "generate-core-file "+place+"/core", program)
	core, err := os.ReadFile(place + "/core")
	testkit.Check(t, err)
	return program, core
}

func read(t *testing.T, content []byte) ([]report.Incident, error) {
	path := filepath.Join(t.TempDir(), "dump")
	testkit.Check(t, os.WriteFile(path, content, 0o600))
	incidents, err := crash.ReadDump(path, new(symbols.Finder))
	diagnose.New().Add(incidents, nil)
	return incidents, err
}

// damaged aims at the two ends, where the headers and tables are.
func damaged(r *rapid.T, whole []byte) []byte {
	changed := slices.Clone(whole)
	for range rapid.IntRange(1, 30).Draw(r, "changes") {
		at := rapid.IntRange(20, min(len(whole)/2, 20000)).Draw(r, "at")
		if rapid.Bool().Draw(r, "from the end") {
			at = len(whole) - at
		}
		changed[at] = rapid.Byte().Draw(r, "byte")
	}
	return changed
}

func TestDamagedDumpsGiveIncidentsOrAnError(t *testing.T) {
	t.Setenv("DEBUGINFOD_URLS", "")
	_, core := crashed(t)
	for _, whole := range [][]byte{core, output(t, "gzip", "-dc", "../../test/testdata/faults/recorded/graph.dump.gz")} {
		testkit.Property(t, func(r *rapid.T) {
			incidents, err := read(t, damaged(r, whole))
			if err != nil && len(incidents) > 0 || slices.ContainsFunc(incidents, func(i report.Incident) bool { return i.Kind == "" }) {
				r.Fatalf("got %+v and %v", incidents, err)
			}
		})
	}
}

func TestDamagedProgramStillGivesTheFault(t *testing.T) {
	program, core := crashed(t)
	whole, err := os.ReadFile(program)
	testkit.Check(t, err)
	testkit.Property(t, func(r *rapid.T) {
		changed := damaged(r, whole)
		copy(changed, whole[:1024]) // or it would be taken for another build
		testkit.Check(t, os.WriteFile(program, changed, 0o700))
		incidents, err := read(t, core)
		testkit.Check(t, err)
		testkit.Equal(r, "fault", []string{incidents[0].Name, incidents[0].Module}, []string{"SIGSEGV", "p"})
	})
}

// The kernel writes the notes first and the stack nearly last, so this is what a limit on size leaves.
func TestCutCoreGivesWhatItHas(t *testing.T) {
	_, core := crashed(t)
	object, err := symbols.Parse(core)
	testkit.Check(t, err)
	const headerBytes, entryBytes, offsetField = 64, 56, 8
	for i, segment := range object.Progs {
		if segment.Vaddr > 0x7ff0_0000_0000 && segment.Filesz > 64<<10 {
			core[headerBytes+i*entryBytes+offsetField+5] = 1
		}
	}
	incidents, err := read(t, core)
	testkit.Check(t, err)
	got := incidents[0]
	testkit.Equal(t, "incident", []any{got.Target, len(got.Frames), got.Frames[0].Function, got.Threads[0].Cut}, []any{report.Hex("0x8"), 1, "set", report.CutUnreadable})
	if _, err := read(t, core[:5000]); err == nil {
		t.Error("a core with no threads was read")
	}
}
