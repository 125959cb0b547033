package main

import (
	"fmt"
	"slices"

	"github.com/gpuscope/gpuscope/report"
)

func debugCommand(command ...string) []string {
	return slices.Concat([]string{gpuscope, "debug", "--force", "-o", reportPath(), "--"}, command)
}

type watched struct {
	title, figure string
	command       []string
}

func compareWatched(decimals int, workloads ...watched) string {
	var all []*contender
	for _, w := range workloads {
		all = append(all, &contender{name: w.title + ", bare", run: func() readings { return run(w.command...) }},
			&contender{name: w.title + ", debug", run: func() readings { return run(debugCommand(w.command...)...) }})
	}
	interleave(all...)
	t := newTable("", "bare", "`debug`", "`debug` over bare")
	for i, w := range workloads {
		bare, ours := all[2*i].series(w.figure), all[2*i+1].series(w.figure)
		t.row(w.title, bare.show(decimals), ours.show(decimals), ours.over(bare).show(2))
	}
	return t.String()
}

func measureDebug() string {
	storm, spawner := clStorm(), compile("cc", "spawn_storm.c", "-pthread")
	return compareWatched(0, watched{"ns an OpenCL launch", "ns_per_call", []string{storm, "launches", "200000"}},
		watched{"µs to start and end a thread", "us_each", []string{spawner, "threads"}},
		watched{"µs to start and end a process", "us_each", []string{spawner, "processes"}})
}

func measureDebugTrainStep() string {
	return compareWatched(1, watched{"ms a step of `train_step.py`", "ms_per_step", []string{"taskset", "-c", "2,3", "python", "bench/workloads/train_step.py"}})
}

func measureCrash() string {
	const script = "import ctypes, torch; x = torch.ones(900, 900); (x @ x).apply_(lambda _: ctypes.string_at(8))"
	var modules int
	crash := &contender{name: "PyTorch", run: func() readings {
		all := run(debugCommand("sh", "-c", `python -c "$0"; exit 0`, script)...)
		reader := must(report.Open(reportPath()))
		defer reader.Close()
		incident := reader.Run.Incidents[0]
		all["seconds"], modules = all["seconds"]-float64(incident.Time)/1e9, len(incident.Modules)
		return all
	}}
	interleave(crash)
	t := newTable("Crash", "seconds until gpuscope has exited", "gpuscope's MB, at most")
	t.row(fmt.Sprintf("In a callback from PyTorch, with %d modules", modules), crash.series("seconds").show(2), fmt.Sprintf("%.0f", slices.Max(crash.series("megabytes"))))
	return t.String()
}
