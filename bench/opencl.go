package main

import (
	"fmt"
	"log"
	"slices"
)

func clStorm() string { return compile("cc", "cl_storm.c", "-pthread", "-lOpenCL") }

func measureCalls() string {
	const calls = "5000000"
	storm, layer := clStorm(), compile("cc", "floor_layer.c", "-shared", "-fPIC")
	bare := &contender{name: "bare", run: func() readings { return run(storm, "calls", calls) }}
	floor := &contender{name: "`floor_layer.c`", run: func() readings { return run("env", "OPENCL_LAYERS="+layer, storm, "calls", calls) }}
	ours := &contender{name: "gpuscope", run: func() readings { return traced(storm, "calls", calls) }}
	bareTwo := &contender{name: "bare, two threads", run: func() readings { return run(storm, "threads", calls) }}
	oursTwo := &contender{name: "gpuscope, two threads", run: func() readings { return traced(storm, "threads", calls) }}
	interleave(bare, floor, ours, bareTwo, oursTwo)

	added := func(c, base *contender, figure string) series { return c.series(figure).minus(base.series(figure)) }
	if added(floor, bare, "ns_per_call").median() < 10 {
		log.Fatal("the floor cost nothing, so this OpenCL loader has no layers; use ocl-icd 2.3 or later")
	}
	t := newTable("`cl_storm`", "ns a call", "ns added", "added, over the floor's", "CPU ns added")
	for _, pair := range [][2]*contender{{floor, bare}, {ours, bare}, {oursTwo, bareTwo}} {
		wall := added(pair[0], pair[1], "ns_per_call")
		t.row(pair[0].name, pair[0].series("ns_per_call").show(0), wall.show(0), wall.over(added(floor, bare, "ns_per_call")).show(2),
			added(pair[0], pair[1], "cpu_ns_per_call").show(0))
	}
	return t.String()
}

func measureScale() string {
	storm := clStorm()
	return throughput("`cl_storm`", []*contender{
		{name: "10 million calls", run: func() readings { return traced(storm, "calls", "10000000") }},
		{name: "100 million calls", run: func() readings { return traced(storm, "calls", "100000000") }},
		{name: "10 million calls, intake alone", run: func() readings { return intake(storm, "calls", "10000000") }},
		{name: "500,000 launches, intake alone", run: func() readings { return intake(storm, "launches", "500000") }},
	}...)
}

func throughput(workload string, contenders ...*contender) string {
	interleave(contenders...)
	t := newTable(workload, "seconds", "million events a second", "bytes an event", "gpuscope's MB, at most", "lost, at most")
	for _, c := range contenders {
		t.row(c.name, c.series("seconds").show(2), c.series("million_per_second").show(1), fmt.Sprintf("%.1f", c.series("bytes_per_event").median()),
			fmt.Sprintf("%.0f", slices.Max(c.series("megabytes"))), fmt.Sprint(slices.Max(c.series("lost"))))
	}
	return t.String()
}

func measureStart() string {
	command := traceCommand("/bin/true")
	run(command...) // puts the agent in the cache
	bare := &contender{name: "bare", run: func() readings { return run("/bin/true") }}
	ours := &contender{name: "gpuscope", run: func() readings { return run(command...) }}
	interleave(bare, ours)
	t := newTable("`/bin/true`", "ms, whole command")
	for _, c := range []*contender{bare, ours} {
		t.row(c.name, c.series("seconds").times(1000).show(1))
	}
	return t.String()
}
