package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gpuscope/gpuscope/agent"
	"github.com/gpuscope/gpuscope/internal/capture"
	"github.com/gpuscope/gpuscope/internal/capture/bisect"
	"github.com/gpuscope/gpuscope/internal/words"
)

func bisectCommand() *cobra.Command {
	var f programFlags
	var asJSON bool
	request := bisect.Request{Domains: capture.Domains(), Starting: func(string) {}}
	command := &cobra.Command{
		Use:   "bisect [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Find whether the program, a trace domain or a library causes a failure",
		Long: "Runs a program many times, bare and traced, to find the smallest set of domains that makes it fail.\n" +
			"A failure is any exit status but 0. The program gets no input, and its output is dropped.",
		Annotations:           map[string]string{runsProgram: "yes"},
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, arguments []string) (err error) {
			if request.Program, err = f.program("bisect", arguments); err != nil {
				return err
			}
			if request.Runs < 1 || request.Timeout < 0 {
				return errors.New("--runs must be 1 or more, and --timeout cannot be negative")
			}
			if request.Probe, err = agent.Probe.Install(func() {}); err != nil {
				return &exit{statusOwnFailure, err}
			}
			if term.IsTerminal(int(os.Stderr.Fd())) {
				request.Starting = func(what string) { fmt.Fprintf(os.Stderr, "\x1b[Kgpuscope: running it: %s\r", words.Printable(what)) }
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			result, err := bisect.Run(ctx, request)
			if term.IsTerminal(int(os.Stderr.Fd())) {
				fmt.Fprint(os.Stderr, "\x1b[K")
			}
			if err != nil {
				return conclude(capture.Outcome{}, err, false)
			}
			if asJSON {
				return failed(printJSON(os.Stdout, result))
			}
			return failed(printBisection(os.Stdout, result))
		},
	}
	command.Flags().IntVar(&request.Runs, "runs", 10, "try a program that does not fail `N` times each way")
	command.Flags().DurationVar(&request.Timeout, "timeout", 0, "count a run that lasts this `TIME` as a failure")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	f.declare(command.Flags())
	return command
}

func printBisection(out io.Writer, result *bisect.Result) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%s\n\nWith\tRuns\tFailed\tHow\n", words.Printable(result.Summary))
	for _, trial := range result.Trials {
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\n", cmp.Or(strings.Join(trial.Parts, ", "), "nothing (bare)"), trial.Runs, trial.Failures, trial.Ending)
	}
	if len(result.Libraries) > 0 {
		fmt.Fprint(table, "\nAlone\tLinked\tOpened later\tLinked, traced\tOpened later, traced\n")
	}
	for _, l := range result.Libraries {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", words.Printable(l.Name), cmp.Or(l.Linked, "ok"), cmp.Or(l.Opened, "ok"), cmp.Or(l.LinkedWithAgent, "ok"), cmp.Or(l.OpenedWithAgent, "ok"))
	}
	printSection(table, "A failing run's last words", result.Stderr)
	return table.Flush()
}
