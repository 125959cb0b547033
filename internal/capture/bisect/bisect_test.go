package bisect

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
)

func TestFlakyFailuresAreMostlyReducedRight(t *testing.T) {
	const searches = 500
	for name, needs := range map[string][]string{"anyway": nil, "one": {"b"}, "two": {"a", "c"}} {
		random, right := rand.New(rand.NewPCG(1, 2)), 0
		for range searches {
			s := search{run: func(parts []string) (string, error) {
				if random.IntN(3) == 0 && !slices.ContainsFunc(needs, func(part string) bool { return !slices.Contains(parts, part) }) {
					return "SIGSEGV", nil
				}
				return "", nil
			}}
			testkit.Check(t, s.reduce([]string{"a", "b", "c", Ptrace}, 10))
			if s.Verdict != NoFailure && slices.Equal(s.Domains, needs) {
				right++
			}
		}
		if right < searches*95/100 {
			t.Errorf("%s: right in %d of %d searches, for a failure in one run of three", name, right, searches)
		}
	}
}
