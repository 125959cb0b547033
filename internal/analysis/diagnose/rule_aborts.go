package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/report"
)

var (
	heapMessage   = regexp.MustCompile(`^(malloc|free|realloc|munmap_chunk|malloc_consolidate|mremap_chunk|_?int_malloc)\(\)|^double free|^corrupted |^Fatal glibc error: malloc|malloc\.c`)
	heapFunction  = regexp.MustCompile(`^(__GI_)?(__libc_|_int_)?(malloc|c?free|calloc|realloc)$|^(malloc_consolidate|unlink_chunk|tcache_get)`)
	throwFunction = regexp.MustCompile(`^(__cxxabiv1::)?(__cxa_throw|__cxa_rethrow)$|^std::(terminate|rethrow_exception)$`)
)

func heapCorruption(s subject) *analysis.Finding {
	finding := &analysis.Finding{ID: "heap-corruption", Title: "The heap is corrupt", Confidence: certain, Place: s.place(),
		Detail:   "This is only where it was noticed. The overrun, double free or use after free came earlier.",
		Evidence: []string{"the C library says: " + s.Message}, NextSteps: []string{sanitise}}
	if heapMessage.MatchString(s.Message) {
		return finding
	}
	if s.Access != "" && s.passesThrough(heapFunction) {
		finding.Confidence, finding.Evidence = likely, []string{what(s.Incident) + ", in the allocator itself"}
		return finding
	}
	return nil
}

func stackSmashed(s subject) *analysis.Finding {
	finding := &analysis.Finding{ID: "stack-smashed", Title: "A buffer on the stack was overrun", Confidence: certain, Place: s.place(),
		Evidence: []string{"the C library says: " + s.Message}, NextSteps: []string{sanitise}}
	switch {
	case strings.Contains(s.Message, "stack smashing"):
	case strings.Contains(s.Message, "buffer overflow detected"):
		finding.ID, finding.Title = "buffer-overrun", "A buffer was about to be overrun"
	case s.Access == report.AccessExecute && !s.nearNull() && len(s.Threads) > 0 && s.Threads[0].Cut == report.CutDamaged:
		finding.Confidence, finding.Evidence = likely, []string{what(s.Incident), "the return addresses on the stack lead nowhere"}
	default:
		return nil
	}
	return finding
}

func failedAssertion(s subject) *analysis.Finding {
	if !strings.Contains(s.Message, "Assertion") {
		return nil
	}
	return &analysis.Finding{ID: "assertion", Title: "An assertion failed", Confidence: certain, Place: s.place(),
		Evidence: []string{s.Message}, NextSteps: []string{"see the values in a debugger: gpuscope debug --hold -- " + s.command}}
}

func uncaughtException(s subject) *analysis.Finding {
	if s.Name != "SIGABRT" || s.Exception == "" && !s.passesThrough(throwFunction) {
		return nil
	}
	finding := &analysis.Finding{ID: "uncaught-exception", Title: "A C++ exception was not caught", Confidence: certain, Place: s.place(),
		Evidence:  []string{"its type is " + cmp.Or(s.Exception, "unknown")},
		NextSteps: []string{"catch it, and check that it does not leave a thread's function, a destructor or a noexcept function"}}
	for _, line := range slices.Backward(s.Stderr) {
		if strings.HasPrefix(line, "terminate called without an active exception") {
			return &analysis.Finding{ID: "terminate", Title: "std::terminate was called", Confidence: certain, Place: s.place(),
				Evidence: []string{line}, NextSteps: []string{"look for a std::thread that is destroyed before it is joined"}}
		}
		if text, found := strings.CutPrefix(strings.TrimSpace(line), "what():"); found {
			finding.Evidence = append(finding.Evidence, "it says: "+strings.TrimSpace(text))
			break
		}
	}
	return finding
}

func sentSignal(s subject) *analysis.Finding {
	if s.Reason != "SI_USER" {
		return nil
	}
	return &analysis.Finding{ID: "sent-signal", Title: "Another process sent the signal", Confidence: certain, Place: s.place(),
		Detail:   "The stacks show where the program happened to be, not a fault of its own.",
		Evidence: []string{fmt.Sprintf("%s came from process %d", s.Name, s.Sender)}, NextSteps: []string{"look for a watchdog, a job scheduler or a kill command"}}
}

func badArithmetic(s subject) *analysis.Finding {
	if s.Reason != "FPE_INTDIV" {
		return nil
	}
	return &analysis.Finding{ID: "division", Title: "An integer was divided by zero", Confidence: likely, Place: s.place(),
		Detail: "Dividing the most negative integer by -1 does the same.", Evidence: []string{what(s.Incident)}, NextSteps: []string{"check the divisor, of % too"}}
}

func badInstruction(s subject) *analysis.Finding {
	if s.Name != "SIGILL" {
		return nil
	}
	return &analysis.Finding{ID: "illegal-instruction", Title: "The CPU refused an instruction", Confidence: certain, Place: s.place(),
		Detail:   "Either the code was built for a newer CPU, or the compiler put a trap where the program must never get to.",
		Evidence: []string{what(s.Incident)}, NextSteps: []string{"check for -march=native in a build from another machine, and for a function that ends with no return"}}
}
