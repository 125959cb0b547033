package report_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

func TestDigestsAndOutlinesAddUpToTheEvents(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		rows := testkit.RandomGroups(r, rapid.SampledFrom([]int{10, 500, 10000}).Draw(r, "size"))[0]
		want := map[report.Lane][2]int64{}
		for _, row := range rows {
			lane := report.LaneOf(&row.Op)
			want[lane] = [2]int64{want[lane][0] + 1, want[lane][1] + max(row.Duration, 0)}
		}
		reader := testkit.Open(t, testkit.Write(t, someRun, rows))
		digest, err := reader.Digest(0)
		testkit.Check(t, err)
		fine, err := reader.Outlines(0, digest)
		testkit.Check(t, err)

		got := map[report.Lane][2]int64{}
		add := func(lane int, count, duration int64) {
			sum := got[digest.Lanes[lane]]
			got[digest.Lanes[lane]] = [2]int64{sum[0] + count, sum[1] + duration}
		}
		for _, total := range digest.Totals {
			add(total.Lane, total.Count, total.Duration)
		}
		testkit.Equal(r, "totals", got, want)
		for name, outlines := range map[string][][]report.Block{"coarse": digest.Outlines, "fine": fine} {
			clear(got)
			for lane, blocks := range outlines {
				for _, block := range blocks {
					add(lane, block.Count, block.Busy)
				}
			}
			testkit.Equal(r, name, got, want)
		}
	})
}

func TestDamagedDigestIsAnError(t *testing.T) {
	path := testkit.Write(t, someRun, ticks(0, 50))
	whole, err := os.ReadFile(path)
	testkit.Check(t, err)
	section := testkit.Open(t, path).Groups[0].Digest
	for at := section.Offset + 8; at < section.Offset+section.Length; at++ {
		changed := slices.Clone(whole)
		changed[at] ^= 0x5a
		testkit.Check(t, os.WriteFile(path, changed, 0o600))
		if _, err := testkit.Open(t, path).Digest(0); !errors.Is(err, report.ErrDamaged) {
			t.Fatalf("a change at byte %d: got %v", at, err)
		}
	}
}
