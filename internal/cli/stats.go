package cli

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpuscope/gpuscope/internal/analysis"
)

type statsFlags struct {
	from, to      time.Duration
	name, inRange string
	processes     []uint
	top           int
	asJSON, asCSV bool
}

func statsCommand() *cobra.Command {
	var f statsFlags
	command := &cobra.Command{
		Use:   "stats REPORT...",
		Short: "Print tables of a report's kernels, transfers, ranges and calls",
		Long:  "Prints tables of kernels, transfers, ranges and calls. Several reports are summed together.",
		Example: "  gpuscope stats python-1.gpuscope.parquet\n" +
			"  gpuscope stats --range step --from 5s --name 'gemm|softmax' --json run.parquet",
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("name a report: gpuscope stats REPORT")
			}
			filter, err := f.filter(command.Flags().Changed("to"))
			if err != nil {
				return err
			}
			return failed(f.print(paths, filter))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.DurationVar(&f.from, "from", 0, "only events that start at or after this `TIME` in the run, such as 1.5s")
	flags.DurationVar(&f.to, "to", 0, "only events that start before this `TIME`")
	flags.StringVar(&f.name, "name", "", "only events whose name matches this `REGEX`")
	flags.UintSliceVar(&f.processes, "process", nil, "only events of these `PIDS`")
	flags.StringVar(&f.inRange, "range", "", "only events inside, or issued inside, an NVTX range of this `NAME`")
	flags.IntVar(&f.top, "top", 20, "show `N` rows of each table, or 0 for all; JSON and CSV always have all")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	flags.BoolVar(&f.asCSV, "csv", false, "print CSV")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	return command
}

func (f *statsFlags) filter(hasEnd bool) (filter analysis.Filter, err error) {
	filter = analysis.Filter{From: f.from.Nanoseconds(), To: f.to.Nanoseconds(), Range: f.inRange}
	switch {
	case f.from < 0 || hasEnd && f.to <= f.from:
		return filter, errors.New("--from must be 0 or more, and --to must be later")
	case f.top < 0:
		return filter, errors.New("--top must be 0 or more")
	}
	for _, process := range f.processes {
		filter.Processes = append(filter.Processes, uint32(min(process, math.MaxUint32)))
	}
	if f.name != "" {
		if filter.Name, err = regexp.Compile(f.name); err != nil {
			return filter, fmt.Errorf(`--name: %w; put \ before a character to match it as it is`, err)
		}
	}
	return filter, nil
}

func (f *statsFlags) print(paths []string, filter analysis.Filter) error {
	tally := analysis.Tally{Filter: filter}
	for _, path := range paths {
		if err := tallyReport(path, tally.Add); err != nil {
			return err
		}
	}
	stats := tally.Stats()
	switch {
	case f.asJSON:
		return printJSON(os.Stdout, stats)
	case f.asCSV:
		printNotices(os.Stderr, stats.Notices, false)
		return printCSV(os.Stdout, stats)
	default:
		out := bufio.NewWriter(os.Stdout)
		printTables(out, stats, layout{f.top, terminalWidth(os.Stdout)})
		return out.Flush()
	}
}
