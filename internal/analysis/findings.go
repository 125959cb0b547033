package analysis

import "slices"

// Finding is a conclusion about a run, with its grounds.
type Finding struct {
	ID         string   `json:"id"`
	Title      string   `json:"title"`
	Detail     string   `json:"detail"`
	Confidence string   `json:"confidence"` // certain, likely or possible
	Evidence   []string `json:"evidence"`
	NextSteps  []string `json:"next_steps"`
	// Place is where in the program to look, and Incident the index of the one that it explains.
	Place    string `json:"place,omitempty"`
	Incident *int   `json:"incident,omitempty"`
}

const maxEvidence = 5

// Findings applies each rule to a run's counts and totals, gravest first.
func Findings(stats *Stats) []Finding {
	findings := []Finding{}
	for _, rule := range []func(*Stats) Finding{diedInCall, failedCalls, idleDevice, pageableCopies} {
		if finding := rule(stats); len(finding.Evidence) > 0 {
			finding.Evidence = slices.Clip(finding.Evidence[:min(len(finding.Evidence), maxEvidence)])
			findings = append(findings, finding)
		}
	}
	return findings
}
