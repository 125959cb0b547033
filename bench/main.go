// Command bench measures gpuscope beside its peers, and rewrites the tables in docs/performance.md.
// Run it from the repository's root, after `make gpu-kit`.
//
// Usage: bench [-rounds N] [SUITE...]
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const (
	page     = "docs/performance.md"
	gpuscope = "bin/gpuscope"
)

// A suite returns Markdown tables.
type suite struct {
	measure              func() string
	needsGPU, needsTorch bool
}

var suites = map[string]suite{
	"calls":            {measure: measureCalls},
	"scale":            {measure: measureScale},
	"viewer":           {measure: measureViewer},
	"start":            {measure: measureStart},
	"debug":            {measure: measureDebug},
	"crash":            {measure: measureCrash, needsTorch: true},
	"launch-storm":     {measure: measureLaunchStorm, needsGPU: true},
	"cuda-intake":      {measure: measureCUDAIntake, needsGPU: true},
	"train-step":       {measure: measureTrainStep, needsGPU: true, needsTorch: true},
	"debug-train-step": {measure: measureDebugTrainStep, needsGPU: true, needsTorch: true},
}

var (
	rounds = flag.Int("rounds", 9, "how often each contender runs")
	nsys   = flag.String("nsys", "nsys", "the Nsight Systems `command`")
	work   string // a temporary directory
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	work = must(os.MkdirTemp("", "gpuscope-bench-"))
	gpu, _ := exec.Command("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader", "-i", "0").Output() // empty with no GPU
	all, names := slices.Sorted(maps.Keys(suites)), flag.Args()
	if len(names) == 0 {
		hasTorch := exec.Command("python", "-c", "import torch").Run() == nil
		names = slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			return suites[name].needsGPU && len(gpu) == 0 || suites[name].needsTorch && !hasTorch
		})
	}
	for _, name := range names {
		s, known := suites[name]
		if !known {
			log.Fatalf("there is no suite %s; choose from %s", name, strings.Join(all, ", "))
		}
		hardware := fmt.Sprintf("%d cores of %s", runtime.NumCPU(), cpuModel())
		if s.needsGPU {
			hardware = strings.Replace(strings.TrimSpace(string(gpu)), ",", ", driver", 1) + "; " + hardware
		}
		publish(name, fmt.Sprintf("%s\n`bin/bench -rounds %d %s` on %s.\n", s.measure(), *rounds, name, hardware))
	}
	check(os.RemoveAll(work))
}

func cpuModel() string {
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo"))); model != nil {
		return string(model[1])
	}
	return runtime.GOARCH
}

// publish replaces the text between a suite's markers.
func publish(name, text string) {
	fmt.Println(text)
	begin, end := "<!-- bench "+name+" -->\n", "<!-- end -->"
	before, rest, found := strings.Cut(string(must(os.ReadFile(page))), begin)
	_, after, closed := strings.Cut(rest, end)
	if !found || !closed {
		log.Fatalf("%s has no place for %s", page, name)
	}
	check(os.WriteFile(page, []byte(before+begin+text+end+after), 0o644))
}
