// Package bisect finds out whether a program fails by itself, or only under some part of gpuscope.
package bisect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/report"
)

// Ptrace stands beside the domains as one more part that may be to blame.
const Ptrace = "ptrace"

// The verdicts.
const (
	FailsAnyway = "fails-anyway"
	FailsWith   = "fails-with"
	NoFailure   = "no-failure"
)

// Trial is the runs with one set of parts. With none, the program is truly bare.
type Trial struct {
	Parts    []string `json:"parts"`
	Runs     int      `json:"runs"`
	Failures int      `json:"failures"`
	Ending   string   `json:"ending,omitempty"` // of the last failure
}

// Result is what `gpuscope bisect` shows.
type Result struct {
	Verdict string `json:"verdict"`
	// Domains is the smallest set of parts that shows the failure: without any one of them, it did not appear.
	Domains []string `json:"domains"`
	Summary string   `json:"summary"`
	Trials  []*Trial `json:"trials"`
	// The rest are for a failure before main.
	Libraries []Library        `json:"libraries"`
	Incident  *report.Incident `json:"incident,omitempty"`
	Stderr    []string         `json:"stderr,omitempty"` // of the last failure
}

// A failure that has been seen may escape a trial once in this many times.
const oddsOfMissing = 200

const mostRepeats = 100

// search tries sets of parts through a function, which gives how the run failed, or "".
type search struct {
	Result
	run func(parts []string) (failure string, err error)
}

func (s *search) trial(parts []string) *Trial {
	at := slices.IndexFunc(s.Trials, func(t *Trial) bool { return slices.Equal(t.Parts, parts) })
	if at < 0 {
		at, s.Trials = len(s.Trials), append(s.Trials, &Trial{Parts: append([]string{}, parts...)})
	}
	return s.Trials[at]
}

func (s *search) once(t *Trial) error {
	failure, err := s.run(t.Parts)
	if t.Runs++; failure != "" {
		t.Failures, t.Ending = t.Failures+1, failure
	}
	return err
}

// repeats is how many passes in a row make a trial sound, by Laplace's rule on the trials that have failed.
func (s *search) repeats() (passes int) {
	var runs, failures int
	for _, t := range s.Trials {
		if t.Failures > 0 {
			runs, failures = runs+t.Runs, failures+t.Failures
		}
	}
	for chance := 1.0; chance > 1.0/oddsOfMissing && passes < mostRepeats; passes++ {
		chance *= float64(runs-failures+1+passes) / float64(runs+2+passes)
	}
	return passes
}

// fails runs a trial until it fails, or has passed often enough.
func (s *search) fails(t *Trial) (bool, error) {
	for t.Failures == 0 && t.Runs < s.repeats() {
		if err := s.once(t); err != nil {
			return false, err
		}
	}
	return t.Failures > 0, nil
}

func (s *search) reduce(parts []string, runs int) error {
	const enoughFailures = 3
	bare, all := s.trial(nil), s.trial(parts)
	for all.Runs < runs && max(all.Failures, bare.Failures) < enoughFailures {
		for _, t := range []*Trial{bare, all} {
			if err := s.once(t); err != nil {
				return err
			}
		}
	}
	if all.Failures+bare.Failures == 0 {
		s.Verdict, s.Summary = NoFailure, fmt.Sprintf("No failure in %d runs each way. If it is rarer than that, raise --runs.", runs)
		return nil
	}
	// Each failure sharpens the rate, so what has passed is looked at again after every step.
	for shrunk := true; shrunk; {
		if failed, err := s.fails(bare); failed || err != nil {
			s.Verdict, s.Summary = FailsAnyway, "It fails anyway, with no part of gpuscope in it. `gpuscope debug` says where."
			return err
		}
		shrunk = false
		for i := 0; i < len(parts) && !shrunk; i++ {
			fewer := slices.Delete(slices.Clone(parts), i, i+1)
			failed, err := s.fails(s.trial(fewer))
			if err != nil {
				return err
			}
			if shrunk = failed; shrunk {
				parts = fewer
			}
		}
	}
	s.Verdict, s.Domains = FailsWith, parts
	way := "leave " + parts[0] + " out of -t"
	if parts[0] == Ptrace {
		way = "add --no-ptrace"
	}
	s.Summary = fmt.Sprintf("It fails only with %s. To trace it meanwhile, %s. This is a fault of gpuscope's or of the driver's hook; please report it.",
		strings.Join(parts, " and "), way)
	return nil
}
