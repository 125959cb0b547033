package analysis

import (
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

func TestFindings(t *testing.T) {
	stuck, busy := []CallRow{{Name: "clFinish", Unfinished: 1}}, []DeviceRow{{Busy: 9e8, Span: 1e9}}
	copies := func(pageable uint64) []TransferRow {
		return []TransferRow{{Name: "host to device", Timing: Timing{Total: 5e8}, Bytes: 1 << 30, PageableBytes: pageable}}
	}
	for name, c := range map[string]struct {
		stats Stats
		want  []string
	}{
		"killed in a call":       {Stats{Exit: &report.Exit{Signal: "SIGSEGV"}, Calls: stuck}, []string{"clFinish had not returned at the SIGSEGV"}},
		"exit with a thread out": {Stats{Exit: &report.Exit{}, Calls: stuck}, nil},
		"failure":                {Stats{Calls: []CallRow{{Name: "cudaMalloc", ErrorNames: map[string]int64{"oom": 2}}}}, []string{"cudaMalloc returned oom, 2 times"}},
		"idle":                   {Stats{Devices: []DeviceRow{{7, "cuda:0", "", 1e8, 1e9}}}, []string{"cuda:0 of process 7 was busy for 100 ms of 1.00 s"}},
		"idle but brief":         {Stats{Devices: []DeviceRow{{Busy: 1, Span: 1e6}}}, nil},
		"pageable":               {Stats{Devices: busy, Transfers: copies(1 << 30)}, []string{"host to device: 1.0 GiB pageable, in copies that took 500 ms"}},
		"pinned":                 {Stats{Devices: busy, Transfers: copies(0)}, nil},
	} {
		var got []string
		for _, finding := range Findings(&c.stats) {
			got = append(got, finding.Evidence...)
		}
		testkit.Equal(t, name, got, c.want)
	}
}
