package watch

// A process may end at any moment, so whatever cannot be read is taken to be empty.

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/crash/autopsy"
)

func procPath(task int, file string) string { return fmt.Sprintf("/proc/%d/%s", task, file) }

func readText(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func executableOf(task int) string {
	path, _ := os.Readlink(procPath(task, "exe"))
	return path
}

type status struct {
	process, parent, tracer int
	caught, ignored         uint64
	isZombie                bool
}

func readStatus(task int) (s status) {
	for line := range strings.Lines(readText(procPath(task, "status"))) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); name {
		case "State":
			s.isZombie = strings.HasPrefix(value, "Z")
		case "Tgid":
			s.process, _ = strconv.Atoi(value)
		case "PPid":
			s.parent, _ = strconv.Atoi(value)
		case "TracerPid":
			s.tracer, _ = strconv.Atoi(value)
		case "SigCgt":
			s.caught, _ = strconv.ParseUint(value, 16, 64)
		case "SigIgn":
			s.ignored, _ = strconv.ParseUint(value, 16, 64)
		}
	}
	return s
}

func tasksOf(pid int) []int { return launch.IDsIn(procPath(pid, "task")) }

// family lists a process and then its descendants.
func family(pid int) []int {
	children := map[int][]int{}
	for _, other := range launch.IDsIn("/proc") {
		parent := readStatus(other).parent
		children[parent] = append(children[parent], other)
	}
	members := []int{pid}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i]]...)
	}
	return members
}

func mappingsOf(task int) (mappings []autopsy.Mapping) {
	for line := range strings.Lines(readText(procPath(task, "maps"))) {
		var m autopsy.Mapping
		var access string
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
		if _, err := fmt.Sscanf(line, "%x-%x %s %x", &m.Start, &m.End, &access, &m.Offset); err == nil && len(fields) == 6 {
			m.Readable, m.Writable, m.Executable, m.Path = access[0] == 'r', access[1] == 'w', access[2] == 'x', strings.TrimLeft(fields[5], " ")
			mappings = append(mappings, m)
		}
	}
	return mappings
}

var (
	memoryCounters = "/proc/vmstat"
	oomKillCount   = regexp.MustCompile(`(?m)^oom_kill (\d+)`)
)

// countOOMKills counts for the whole machine, control groups included.
func countOOMKills() (count int) {
	if found := oomKillCount.FindStringSubmatch(readText(memoryCounters)); found != nil {
		count, _ = strconv.Atoi(found[1])
	}
	return count
}
