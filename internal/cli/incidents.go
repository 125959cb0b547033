package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

// depth is how much of an incident is printed.
type depth int

const (
	briefly depth = iota
	withStack
	withEverything
)

const briefIncidents, briefFrames = 3, 12

func printExplanation(out io.Writer, explanation *diagnose.Explanation, how depth) {
	for i := range explanation.Incidents {
		if how == briefly && i == briefIncidents {
			fmt.Fprintf(out, "\nThere are %d more; `gpuscope explain` lists them.\n", len(explanation.Incidents)-i)
			break
		}
		fmt.Fprintf(out, "\n%s\n", words.Printable(explanation.Headlines[i]))
		for _, finding := range explanation.Findings {
			if finding.Incident != nil && *finding.Incident == i {
				printFinding(out, finding)
			}
		}
		printFacts(out, &explanation.Incidents[i], how)
	}
	for _, finding := range explanation.Findings {
		if finding.Incident == nil && how != briefly {
			printFinding(out, finding)
		}
	}
}

func printFinding(out io.Writer, finding analysis.Finding) {
	fmt.Fprintf(out, "\n  %-8s  %s\n", finding.Confidence, words.Printable(finding.Title))
	for _, part := range []struct {
		label string
		lines []string
	}{{"in", []string{finding.Place}}, {"seen", finding.Evidence}, {"note", []string{finding.Detail}}, {"next", finding.NextSteps}} {
		for _, line := range part.lines {
			if line != "" {
				fmt.Fprintf(out, "%12s%-6s%s\n", "", part.label, words.Printable(line))
				part.label = ""
			}
		}
	}
}

func printSection(out io.Writer, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "\n  %s\n", words.Printable(title))
	}
	for _, line := range lines {
		fmt.Fprintf(out, "    %s\n", words.Printable(line))
	}
}

func printFacts(out io.Writer, incident *report.Incident, how depth) {
	printStack := func(title string, frames []report.StackFrame, cut string) {
		lines := frameLines(frames)
		if how == briefly && len(lines) > briefFrames {
			lines, cut = lines[:briefFrames], "`gpuscope explain` has the rest"
		}
		if cut != "" {
			lines = append(lines, "... "+cut)
		}
		printSection(out, title, lines)
	}
	onDevice := incident.Kind == report.GPUFault || incident.Kind == report.GPUHang
	if onDevice && how != briefly {
		printStack("On the GPU", incident.Frames, "")
	}
	for i, thread := range incident.Threads {
		if how == withEverything || i == 0 && !onDevice && incident.Missing == "" && incident.Kind != report.FailedExit {
			title := strings.TrimSpace(fmt.Sprintf("Thread %d %s", thread.Thread, thread.Name))
			if i == 0 && !onDevice && how != withEverything {
				thread.Frames = incident.Frames
			}
			printStack(title, thread.Frames, thread.Cut)
			printStack(title+", in Python", thread.ScriptFrames, "")
		}
	}
	if how == briefly {
		return
	}
	for i, thread := range incident.LastCalls {
		if thread.Thread == incident.Thread || i == 0 || how == withEverything {
			printSection(out, fmt.Sprint("Last GPU calls of thread ", thread.Thread), callLines(thread.Calls))
		}
	}
	printSection(out, "Standard error", incident.Stderr)
	if how == withEverything {
		printSection(out, "Registers", pairLines(incident.Registers))
		var modules []string
		for _, m := range incident.Modules {
			modules = append(modules, strings.TrimSpace(fmt.Sprintf("%-14s %s %s", m.Base, cmp.Or(m.Path, m.Name), m.BuildID)))
		}
		printSection(out, "Modules, in load order", modules)
		printSection(out, "Environment", pairLines(incident.Environment))
	}
}

// frameLines folds a run of one frame, as a recursion has.
func frameLines(frames []report.StackFrame) (lines []string) {
	for at, number := 0, 0; at < len(frames); {
		frame, times := frames[at], 0
		for ; at < len(frames) && frames[at].Address == frame.Address && words.Frame(frames[at]) == words.Frame(frame); at++ {
			times += 1 + frames[at].Skipped
		}
		line := fmt.Sprintf("#%-3d %s", number, words.Frame(frame))
		switch number += times; {
		case times > 1 && frame.Skipped == times-1:
			line += fmt.Sprintf(", and then %s left out", words.Counted(int64(frame.Skipped), "frame"))
		case times > 1:
			line += ", " + words.Counted(int64(times), "time")
		case frame.Inlined:
			line += " (inlined)"
		case frame.Interrupted:
			line += " (a signal's handler was called from here)"
		case frame.Found == report.FoundByFramePointer:
			line += " (not sure: found by its frame pointer)"
		}
		lines = append(lines, line)
	}
	return lines
}

func callLines(calls []report.CallResult) (lines []string) {
	for _, call := range calls {
		result := cmp.Or(call.Error, map[bool]string{true: "in progress"}[call.Unfinished])
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%.6f s %s %s %s", float64(call.Time)/1e9, call.Name, words.Shorten(call.Kernel, 60), result)), " "))
	}
	return lines
}

func pairLines[Value ~string](pairs map[string]Value) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		lines = append(lines, name+"="+string(pairs[name]))
	}
	return lines
}
