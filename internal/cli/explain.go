package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/crash"
	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/report"
)

type explainFlags struct {
	symbols        symbols.Finder
	asJSON, stacks bool
}

func explainCommand() *cobra.Command {
	var f explainFlags
	command := &cobra.Command{
		Use:                   "explain [flags] FILE...",
		Short:                 "Say what went wrong, from a report, a core file or a GPU core dump",
		DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("name a report or a dump: gpuscope explain FILE")
			}
			return failed(f.explain(paths))
		},
	}
	command.Flags().BoolVar(&f.asJSON, "json", false, "print JSON, with every fact")
	command.Flags().BoolVar(&f.stacks, "stacks", false, "also print every thread, the registers, the modules and the environment")
	command.Flags().StringArrayVar(&f.symbols.Directories, "symbols", nil, "for a core file, look for debug files in this `DIRECTORY` too; may be repeated")
	return command
}

func (f *explainFlags) explain(paths []string) error {
	explanation := diagnose.New()
	var notices []report.Notice
	for _, path := range paths {
		incidents, err := crash.ReadDump(path, &f.symbols)
		if errors.Is(err, crash.ErrNotDump) {
			err = tallyReport(path, func(reader *report.Reader) error {
				notices = append(notices, reader.Run.Notices...)
				return explainReport(explanation, reader)
			})
		} else if explanation.Add(incidents, nil); err != nil {
			err = aboutReport(path, err)
		}
		if err != nil {
			return err
		}
	}
	if f.asJSON {
		return printJSON(os.Stdout, explanation)
	}
	out := bufio.NewWriter(os.Stdout)
	if len(explanation.Incidents) == 0 {
		fmt.Fprintln(out, "No crash, fault or hang was recorded.")
	}
	printExplanation(out, explanation, map[bool]depth{false: withStack, true: withEverything}[f.stacks])
	printNotices(out, notices, false)
	return out.Flush()
}

// explainReport turns to the run's speed only if nothing went wrong in it.
func explainReport(explanation *diagnose.Explanation, reader *report.Reader) error {
	before := len(explanation.Incidents)
	if err := explanation.AddReport(reader); err != nil || len(explanation.Incidents) > before {
		return err
	}
	tally := analysis.Tally{SkipRangeGPU: true}
	if err := tally.Add(reader); err != nil {
		return err
	}
	explanation.Findings = append(explanation.Findings, analysis.Findings(tally.Stats())...)
	return nil
}
