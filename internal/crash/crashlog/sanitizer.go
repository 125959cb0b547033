// Package crashlog reads incidents from the text that other tools print.
package crashlog

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuscope/gpuscope/report"
)

const sanitizerPrefix = "========="

var (
	invalidAccess = regexp.MustCompile(`^Invalid \S+ (read|write|atomic)`)
	deviceFrame   = regexp.MustCompile(`^(?:at|Device Frame:) ?(.*?)(?:\+(0x[0-9a-f]+))?(?: in (.+):(\d+))?$`)
	hostFrame     = regexp.MustCompile(`^Host Frame: ?(.*?)(?: in (.+):(\d+))? ?\[(0x[0-9a-f]+)\](?: in (.+))?$`)
	byThread      = regexp.MustCompile(`^by thread \((\d+,\d+,\d+)\) in block \((\d+,\d+,\d+)\)`)
	accessed      = regexp.MustCompile(`^(?:Address|Access (?:at|to)) (0x[0-9a-f]+) is (.+)`)
	nearest       = regexp.MustCompile(`nearest allocation at (0x[0-9a-f]+) of size (\d[\d,. ]*) bytes`)
)

// Sanitizer reads compute-sanitizer's log. The threads that fail in one way at one place make one incident.
func Sanitizer(log io.Reader) (incidents []report.Incident, err error) {
	var current report.Incident
	flush := func() {
		if len(current.Frames) == 0 {
			return
		}
		if outermost := current.Frames[len(current.Frames)-1].Function; !strings.HasPrefix(outermost, "__assert") {
			current.Kernel = outermost
		}
		if same := slices.IndexFunc(incidents, func(known report.Incident) bool {
			return known.Message == current.Message && known.Frames[0] == current.Frames[0]
		}); same >= 0 {
			incidents[same].Repeats++
		} else {
			incidents = append(incidents, current)
		}
	}
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		line, ours := strings.CutPrefix(strings.TrimSpace(lines.Text()), sanitizerPrefix)
		if ours && strings.HasPrefix(line, "  ") {
			addDetail(&current, strings.TrimSpace(line))
		} else if ours {
			flush()
			current = heading(strings.TrimSpace(line))
		}
	}
	flush()
	return incidents, lines.Err()
}

func heading(line string) report.Incident {
	incident := report.Incident{Kind: report.GPUFault, Name: "cudaErrorLaunchFailure", Reason: "compute-sanitizer", Message: line}
	if m := invalidAccess.FindStringSubmatch(line); m != nil {
		incident.Name, incident.Access = "cudaErrorIllegalAddress", strings.Replace(m[1], "atomic", report.AccessWrite, 1)
	} else if line == "Warp assert" {
		incident.Name = "cudaErrorAssert"
	}
	return incident
}

func addDetail(incident *report.Incident, line string) {
	if m := hostFrame.FindStringSubmatch(line); m != nil {
		if incident.Threads == nil {
			incident.Threads = []report.Stack{{Name: "at the launch"}}
		}
		incident.Threads[0].Frames = append(incident.Threads[0].Frames,
			report.StackFrame{Function: withoutParameters(m[1]), File: m[2], Line: number(m[3]), Offset: report.Hex(m[4]), Module: m[5]})
	} else if m := deviceFrame.FindStringSubmatch(line); m != nil {
		incident.Frames = append(incident.Frames, report.StackFrame{Function: withoutParameters(m[1]), Offset: report.Hex(m[2]), File: m[3], Line: number(m[4])})
	} else if m := byThread.FindStringSubmatch(line); m != nil {
		incident.GPUThread, incident.Block = coordinates(m[1]), coordinates(m[2])
	} else if m := accessed.FindStringSubmatch(line); m != nil {
		if incident.Target = report.Hex(m[1]); m[2] == "misaligned" {
			incident.Name = "cudaErrorMisalignedAddress"
		}
	} else if m := nearest.FindStringSubmatch(line); m != nil {
		incident.Allocation = &report.Allocation{Address: report.Hex(m[1]), Bytes: uint64(number(m[2]))}
	}
}

// number drops the separators of thousands, which follow the locale.
func number(text string) int {
	value, _ := strconv.Atoi(strings.NewReplacer(",", "", ".", "", " ", "").Replace(text)) // none is 0
	return value
}

func coordinates(text string) *[3]uint32 {
	var place [3]uint32
	if _, err := fmt.Sscanf(text, "%d,%d,%d", &place[0], &place[1], &place[2]); err != nil {
		return nil
	}
	return &place
}

// withoutParameters names a function as the other readers do.
func withoutParameters(function string) string {
	function = strings.TrimPrefix(strings.TrimSpace(function), "void ")
	for depth, at := 0, len(function)-1; at > 0 && strings.HasSuffix(function, ")"); at-- {
		if depth += strings.Count(function[at:at+1], ")") - strings.Count(function[at:at+1], "("); depth == 0 {
			return function[:at]
		}
	}
	return function
}
