package words

import (
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
)

func TestDurationsHaveThreeDigits(t *testing.T) {
	for ns, want := range map[int64]string{0: "0 ns", 999: "999 ns", 1000: "1.00 µs", 9996: "10.0 µs", 999_600: "1.00 ms", 7_200e9: "7200 s"} {
		testkit.Equal(t, want, Duration(ns), want)
	}
}

func TestLongNamesLoseInnerTemplatesFirst(t *testing.T) {
	const name = "at::reduce<512, at::Op<float, at::Sum<float>>, 4>"
	for width, want := range map[int]string{60: name, 46: "at::reduce<512, at::Op<float, at::Sum<…>>, 4>", 30: "at::reduce<512, at::Op<…>, 4>", 13: "at::reduce<…>", 7: "at:…<…>"} {
		testkit.Equal(t, want, Shorten(name, width), want)
	}
}
