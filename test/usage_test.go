package test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
)

func TestBadRequestsFailBeforeTheProgramStarts(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Check(t, os.WriteFile("precious", []byte("keep"), 0o600))
	testkit.Check(t, os.WriteFile("dos", []byte("#!/bin/sh\r\ntouch ran\r\n"), 0o700))
	for _, c := range []struct {
		arguments string
		status    int
		words     string
	}{
		{"trace -o precious touch ran", 125, "--force"},
		{"trace -o precious --force no-such-program", 127, "no such program"},
		{"trace -o precious --force ./dos", 127, "Windows line endings"},
		{"trace -o /no/such/place touch ran", 125, "choose a writable place"},
		{"trace -o . --force touch ran", 125, "not a plain file"},
		{"trace --spool-dir /no/such/place touch ran", 125, "--spool-dir"},
		{"trace --cwd precious touch ran", 125, "not a directory"},
		{"trace -t metal touch ran", 125, "choose from cuda"},
		{"trace --env A touch ran", 125, "NAME=VALUE"},
		{"trace --delay 5 touch ran", 125, "unit"},
		{"trace --spool-limit 1kB touch ran", 125, "from 4 MiB"},
		{"trace ./precious", 126, "chmod +x"},
		{"trace dos", 127, "write ./dos"},
		{"trace", 125, "name a program"},
		{"stats", 2, "name a report"},
		{"stats --name ( precious", 2, "--name"},
		{"stats --from 2s --to 1s precious", 2, "must be later"},
		{"stats absent", 1, "no such file"},
		{"recover absent", 1, "no such file"},
	} {
		run(t, append([]string{gpuscope}, strings.Fields(c.arguments)...)...).expect(t, c.status, c.words)
	}
	left, err := filepath.Glob("*")
	testkit.Check(t, err)
	content, err := os.ReadFile("precious")
	testkit.Check(t, err)
	testkit.Equal(t, "files", append(left, string(content)), []string{"dos", "precious", "keep"})
}

func TestReportsGetNewNames(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, gpuscope, "trace", "/bin/true").expect(t, 0, "true-1.gpuscope.parquet")
	run(t, gpuscope, "trace", "/bin/true").expect(t, 0, "true-2.gpuscope.parquet")
	run(t, gpuscope, "trace", "-fo", "true-1.gpuscope.parquet", "false").expect(t, 1)
	testkit.Equal(t, "the replaced report's exit", stats(t, "true-1.gpuscope.parquet").Exit.Code, 1)
}

func TestEmptyTraceSaysWhy(t *testing.T) {
	puppet := openCL(t, "puppet")
	trace(t, "true").expect(t, 0, "made no call to cuda, nvtx, opencl")
	trace(t, "env", "-i", puppet, "flush=1").expect(t, 0, "Run gpuscope inside it")
	trace(t, "--delay", "1m", puppet, "flush=1").expect(t, 0, "before --delay was over")
	trace(t, "--env", "CUDA_INJECTION64_PATH=/other/tool.so", "true").expect(t, 0, "already loads another tool")
}

func TestJSONKeepsItsContract(t *testing.T) {
	var got map[string]any
	testkit.Check(t, json.Unmarshal([]byte(run(t, gpuscope, "stats", "--json", trace(t, openCL(t, "tour")).path).stdout), &got))
	testkit.Equal(t, "run", []any{got["exit"], got["lost"], got["notices"], got["ranges"]}, []any{map[string]any{"code": 3.0}, 0.0, []any{}, []any{}})
	for table, fields := range map[string]string{"calls": "domain name count total_ns errors", "kernels": "name count timed total_ns", "transfers": "name count bytes total_ns"} {
		row := got[table].([]any)[0].(map[string]any)
		for field := range strings.FieldsSeq(fields) {
			testkit.Equal(t, table+" has "+field, row[field] != nil, true)
		}
	}
}

func TestManyRanksCompileTheAgentAtOnce(t *testing.T) {
	puppet := openCL(t, "puppet")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var ranks []*exec.Cmd
	for range 3 {
		rank := exec.Command(gpuscope, "trace", "-o", newReport(t), puppet, "flush=2")
		testkit.Check(t, rank.Start())
		ranks = append(ranks, rank)
	}
	for _, rank := range ranks {
		testkit.Check(t, rank.Wait())
		testkit.Equal(t, "events", stats(t, rank.Args[3]).Events, 2)
	}
}
