package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

func underNsys(command ...string) []string {
	return slices.Concat([]string{*nsys, "profile", "-t", "cuda,nvtx", "-s", "none", "--resolve-symbols=false", "-f", "true", "-o", filepath.Join(work, "nsys")}, command)
}

func nsysVersion() string {
	return strings.TrimSpace(string(must(exec.Command(*nsys, "--version").Output())))
}

func measureLaunchStorm() string {
	storm := compile("nvcc", "launch_storm.cu", "-arch=native")
	bare := &contender{name: "bare", run: func() readings { return run(storm) }}
	ours := &contender{name: "gpuscope", run: func() readings { return traced(storm) }}
	theirs := &contender{name: "nsys", run: func() readings { return run(underNsys(storm)...) }}
	interleave(bare, ours, theirs)

	t := newTable("`launch_storm`", "µs a launch", "over nsys's", "seconds, whole command", "over nsys's")
	for _, c := range []*contender{bare, ours, theirs} {
		launch, whole := c.series("ns_per_launch"), c.series("seconds")
		t.row(c.name, launch.times(1e-3).show(2), launch.over(theirs.series("ns_per_launch")).show(2), whole.show(1), whole.over(theirs.series("seconds")).show(2))
	}
	return fmt.Sprintf("%s\nThe peer is %s.\n", t, nsysVersion())
}

func measureCUDAIntake() string {
	storm := compile("nvcc", "launch_storm.cu", "-arch=native")
	return throughput("`launch_storm`", &contender{name: "501,000 launches, intake alone", run: func() readings { return intake(storm) }})
}

// untilFigure ends the command once it has printed its figure, and so skips what it would do at exit.
func untilFigure(command ...string) (figures readings) {
	process := exec.Command(command[0], command[1:]...)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output := bufio.NewReader(must(process.StdoutPipe()))
	check(process.Start())
	for len(figures) == 0 {
		figures = parseReadings(must(output.ReadString('\n')))
	}
	_, _ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL), process.Wait()
	return figures
}

func measureTrainStep() string {
	train := []string{"taskset", "-c", "2,3", "python", "-u", "bench/workloads/train_step.py"}
	bare := &contender{name: "bare", run: func() readings { return untilFigure(train...) }}
	ours := &contender{name: "gpuscope", run: func() readings { return traced(train...) }}
	peers := []*contender{
		{name: "nsys", run: func() readings { return untilFigure(underNsys(train...)...) }},
		{name: "torch.profiler", run: func() readings { return untilFigure(append(train, "--torch-profiler")...) }},
	}
	all := append([]*contender{bare, ours}, peers...)
	interleave(all...)

	base := bare.series("ms_per_step")
	t := newTable("`train_step.py`", "ms a step", "slowdown, %", "ms more than gpuscope")
	t.row(bare.name, base.show(1), "", "")
	for _, c := range all[1:] {
		step, gap := c.series("ms_per_step"), ""
		if c != ours {
			gap = step.minus(ours.series("ms_per_step")).show(1)
		}
		t.row(c.name, step.show(1), step.minus(base).over(base).times(100).show(0), gap)
	}
	torch := must(exec.Command("python", "-c", "import importlib.metadata as m; print(m.version('torch'), end='')").Output())
	return fmt.Sprintf("%s\nThe peers are %s and PyTorch %s.\n", t, nsysVersion(), torch)
}
