// Package diagnose draws findings from incidents, wherever they came from.
package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

const certain, likely, possible = "certain", "likely", "possible"

// Explanation is what `gpuscope explain` shows.
type Explanation struct {
	Incidents []report.Incident  `json:"incidents"`
	Findings  []analysis.Finding `json:"findings"`
	// Headlines has one line for each incident.
	Headlines []string `json:"headlines"`
}

// subject is an incident as the rules see it.
type subject struct {
	*report.Incident
	command string // that ran the program, quoted for a shell
}

// A rule gives nil if it does not apply.
type rule func(subject) *analysis.Finding

// Of the causes, only the first that applies is given. Every circumstance that applies is.
var (
	causes = []rule{missingLibrary, missingSymbol, killedForMemory, hang, runningKernel, deviceFull, deviceFault, sentSignal, stackOverflow, inAgent, uncaughtException,
		heapCorruption, stackSmashed, failedAssertion, callAfterShutdown, nullCall, inDriver, nullPointer, nonCanonical, readOnlyWrite, cutMapping, badArithmetic, badInstruction}
	circumstances = []rule{inInitialiser, stubDriver, unheededFailure, twoVersions, foreignTool}
)

// Add applies the rules to incidents. The command is nil if it is not known.
func (e *Explanation) Add(incidents []report.Incident, command []string) {
	for i := range incidents {
		for _, finding := range findingsOf(&incidents[i], command) {
			finding.Incident = new(len(e.Incidents))
			e.Findings = append(e.Findings, finding)
		}
		e.Incidents, e.Headlines = append(e.Incidents, incidents[i]), append(e.Headlines, headline(&incidents[i]))
	}
}

// New returns an explanation of nothing.
func New() *Explanation { return &Explanation{[]report.Incident{}, []analysis.Finding{}, []string{}} }

func findingsOf(incident *report.Incident, command []string) (findings []analysis.Finding) {
	s := subject{incident, cmp.Or(words.Command(command), "PROGRAM")}
	for _, apply := range causes {
		if finding := apply(s); finding != nil {
			findings = append(findings, *finding)
			break
		}
	}
	if len(findings) == 0 && s.Kind != report.FailedExit && (s.Kind != report.FailedStart || s.Initialiser == "") {
		findings = append(findings, *unknownCause(s))
	}
	for _, apply := range circumstances {
		if finding := apply(s); finding != nil {
			findings = append(findings, *finding)
		}
	}
	for i := range findings {
		findings[i].Evidence = slices.DeleteFunc(append([]string{}, findings[i].Evidence...), func(line string) bool { return line == "" })
	}
	return findings
}

func unknownCause(s subject) *analysis.Finding {
	return &analysis.Finding{ID: "unknown-cause", Title: "The cause is unknown", Confidence: possible, Place: s.place(),
		Detail:    "No rule matches these facts.",
		Evidence:  []string{strings.TrimSpace(what(s.Incident) + " " + s.regionWords()), s.Message},
		NextSteps: []string{"look at it in a debugger: gpuscope debug --hold -- " + s.command, sanitise}}
}

const sanitise = "build with -fsanitize=address, which stops at the first bad access"

const headlineName = 60

// headline says what happened, in one line.
func headline(incident *report.Incident) string {
	name, when := path.Base(incident.Program), ""
	if incident.Program == "" {
		name = "The program"
	}
	if incident.Time > 0 {
		when = " " + words.Duration(incident.Time) + " after start"
	}
	switch incident.Kind {
	case report.FailedStart:
		if incident.Missing != "" {
			return fmt.Sprintf("%s was ended by the loader: %s is missing", name, incident.Missing)
		}
		code, _ := incident.Code.Value()
		return fmt.Sprintf("%s exited with %d while loading", name, code)
	case report.FailedExit:
		code, _ := incident.Code.Value()
		return fmt.Sprintf("%s exited with %d%s", name, code, when)
	case report.Hang:
		if incident.Reason == "timeout" {
			return fmt.Sprintf("%s was still running at the timeout,%s", name, when)
		}
		return fmt.Sprintf("%s, process %d, was stopped for a moment to take its stacks", name, incident.Process)
	case report.OutOfMemory:
		return fmt.Sprintf("%s was killed for lack of memory%s", name, when)
	case report.GPUHang:
		return fmt.Sprintf("%s had a kernel running: %s", name, cmp.Or(words.Shorten(incident.Kernel, headlineName), "its name is unknown"))
	case report.GPUFull:
		return fmt.Sprintf("%s ran out of GPU memory%s", name, when)
	case report.GPUFault:
		return strings.TrimSuffix(fmt.Sprintf("%s faulted on the GPU%s: %s in %s", name, when, incident.Name, words.Shorten(incident.Kernel, headlineName)), " in ")
	}
	return fmt.Sprintf("%s crashed%s: %s", name, when, what(incident))
}

func what(incident *report.Incident) string {
	event := incident.Name
	switch {
	case incident.Access == report.AccessExecute:
		event = "jump to " + string(incident.Target)
	case incident.Target != "":
		event = cmp.Or(incident.Access, "access") + " of " + string(incident.Target)
	}
	if incident.Module != "" && incident.Name != "SIGABRT" {
		event += " inside " + incident.Module
	}
	return event
}

func (s subject) regionWords() string {
	if s.Region == "" {
		return ""
	}
	return "(" + s.Region + ")"
}
