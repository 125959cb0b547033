package cli

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/testkit"
)

var hostile = analysis.Stats{Kernels: []analysis.KernelRow{
	{Name: "=cmd|' /C calc'!A0", Timing: analysis.Timing{Count: 1}},
	{Name: "\x1b]0;title\a\"a,\nb\u202e", Timing: analysis.Timing{Count: 2, Timed: 2, Total: 1500, Share: 1, Spread: &analysis.Spread{Mean: 750, Median: 700, P99: 800, Max: 800}}},
}}

func TestTablesAlignAndKeepNamesAsText(t *testing.T) {
	var out strings.Builder
	printTables(&out, &hostile, layout{width: 200})
	testkit.Equal(t, "tables", out.String(), `The program was recorded for 0 ns: 0 events, 0 lost.

Kernels
  count    total   share    mean  median     p99     max  untimed  name
      1        -       -       -       -       -       -        1  =cmd|' /C calc'!A0
      2  1.50 µs  100.0%  750 ns  700 ns  800 ns  800 ns           \x1b]0;title\a"a,\nb\u202e
`)
}

func TestCSVHasNoFormulas(t *testing.T) {
	var out bytes.Buffer
	testkit.Check(t, printCSV(&out, &hostile))
	records, err := csv.NewReader(&out).ReadAll()
	testkit.Check(t, err)
	testkit.Equal(t, "rows", records[1:], [][]string{
		{"kernels", "", "'=cmd|' /C calc'!A0", "1", "0", "", "", "", "", "", "", "", "", ""},
		{"kernels", "", `\x1b]0;title\a"a,\nb\u202e`, "2", "2", "1500", "1.000000", "750", "700", "800", "800", "", "", ""},
	})
}
