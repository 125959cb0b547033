package testkit

import (
	"flag"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

// Property checks a property on the same cases every time, unless -rapid.seed picks others.
func Property(t *testing.T, check func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		Check(t, flag.Set("rapid.seed", "1"))
	}
	Check(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, check)
}

// Reporter is a *testing.T or a *rapid.T.
type Reporter interface {
	Helper()
	Errorf(format string, values ...any)
}

// Equal fails the test, and lets it go on, if the values differ. Empty and nil are the same.
func Equal[T any](t Reporter, what string, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs()); difference != "" {
		t.Errorf("%s (-want +got):\n%s", what, difference)
	}
}
