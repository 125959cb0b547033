package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gpuscope/gpuscope/report"
)

// readings are the figures of one run: each name=number that it printed, and what was seen from outside.
type readings map[string]float64

var printedFigure = regexp.MustCompile(`(\w+)=([0-9.]+)`)

func parseReadings(output string) readings {
	all := readings{}
	for _, figure := range printedFigure.FindAllStringSubmatch(output, -1) {
		all[figure[1]] = must(strconv.ParseFloat(figure[2], 64))
	}
	return all
}

// run adds "seconds", and "megabytes": the peak resident memory of the command's own process.
func run(command ...string) readings {
	var output bytes.Buffer
	process := exec.Command(command[0], command[1:]...)
	process.Stdout, process.Stderr = &output, &output
	start := time.Now()
	check(process.Start())
	peak := watchMemory(process.Process.Pid)
	if err := process.Wait(); err != nil {
		log.Fatalf("%v: %v\n%s", command, err, &output)
	}
	elapsed, all := time.Since(start), parseReadings(output.String())
	all["seconds"], all["megabytes"] = elapsed.Seconds(), peak()
	return all
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// peakMegabytes is 0 once the process has ended.
func peakMegabytes(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if mark := highWaterMark.FindSubmatch(status); mark != nil {
		return must(strconv.ParseFloat(string(mark[1]), 64)) * 1024 / 1e6
	}
	return 0
}

// watchMemory polls, since the figure that wait gives would include the process's children.
func watchMemory(pid int) (stop func() float64) {
	result := make(chan float64)
	go func() {
		for megabytes := 0.0; ; {
			megabytes = max(megabytes, peakMegabytes(pid))
			select {
			case result <- megabytes:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() float64 { return <-result }
}

func reportPath() string { return filepath.Join(work, "run.gpuscope.parquet") }

func traceCommand(command ...string) []string {
	return slices.Concat([]string{gpuscope, "trace", "--force", "-o", reportPath(), "--"}, command)
}

func withReport(all readings) readings {
	reader := must(report.Open(reportPath()))
	defer reader.Close()
	all["events"], all["lost"] = float64(reader.Events()), float64(reader.Run.Lost)
	all["bytes_per_event"] = float64(must(os.Stat(reportPath())).Size()) / all["events"]
	all["million_per_second"] = all["events"] / all["seconds"] / 1e6
	return all
}

func traced(command ...string) readings { return withReport(run(traceCommand(command...)...)) }

// intake measures how fast events go from the spool into the report when the program is no limit: it
// lets a whole run pile up with no supervisor, and times `recover` on two cores.
func intake(command ...string) readings {
	orphaned := traceCommand(append([]string{"sh", "-c", `sleep 0.2; kill -KILL $PPID; exec "$@"`, "sh"}, command...)...)
	_, _ = exec.Command(orphaned[0], orphaned[1:]...).Output() // killed on purpose; the output ends with the program
	time.Sleep(time.Second)                                    // a driver may take a while to let the process go
	return withReport(run("taskset", "-c", "0,1", gpuscope, "recover", "--json", reportPath()))
}

func compile(compiler, source string, flags ...string) string {
	path := filepath.Join(work, source+".out")
	run(slices.Concat([]string{compiler, "-O2", "bench/workloads/" + source, "-o", path}, flags)...)
	return path
}
