package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gpuscope/gpuscope/agent"
	"github.com/gpuscope/gpuscope/internal/capture"
)

type traceFlags struct {
	capture.Request
	programFlags
	spoolLimit string
	quiet      bool
}

func traceCommand() *cobra.Command {
	var f traceFlags
	command := &cobra.Command{
		Use:   "trace [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Run a program and record its GPU calls and work",
		Long: "Runs a program and its children, and records their GPU calls and work in a report.\n" +
			"The program keeps its standard streams and signals, and its exit status is gpuscope's.",
		Example: "  gpuscope trace -- ./blur photo.png\n" +
			"  gpuscope trace --capture-range step -o steps.parquet -- python train.py\n" +
			"  gpuscope trace --keep-last 30s -- ./server",
		Annotations:           map[string]string{runsProgram: "yes"},
		DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, arguments []string) error {
			if err := f.complete(arguments); err != nil {
				return err
			}
			return f.trace()
		},
	}
	flags := command.Flags()
	declareLaunch(flags, &f.Launch)
	flags.StringSliceVarP(&f.Domains, "trace", "t", capture.Domains(), "the `DOMAINS` to record")
	flags.BoolVar(&f.AllCalls, "all-calls", false, "also record CUDA's query calls, such as cudaGetDevice")
	flags.DurationVar(&f.Delay, "delay", 0, "start recording after this `TIME`, such as 10s")
	flags.DurationVar(&f.Duration, "duration", 0, "stop recording after this `TIME`; the program runs on")
	flags.StringVar(&f.CaptureRange, "capture-range", "",
		"record only inside NVTX ranges of this `NAME`; "+capture.ProfilerRange+" means cudaProfilerStart to cudaProfilerStop")
	flags.DurationVar(&f.KeepLast, "keep-last", 0, "keep only the last `TIME` of the run")
	flags.StringVar(&f.SpoolParent, "spool-dir", "", "the `DIRECTORY` where events wait (default $TMPDIR or /tmp)")
	flags.StringVar(&f.spoolLimit, "spool-limit", "16GiB", "the `SIZE` of backlog past which events are dropped")
	f.declare(flags)
	flags.BoolVar(&f.Watch.NoPtrace, "no-ptrace", false, "do not watch for crashes, so that a debugger can attach")
	flags.StringVar(&f.CUPTI, "cupti", "", "use this libcupti `FILE` and search for no other")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no summary, only warnings")
	return command
}

// complete checks the flags and fills in the rest of the request.
func (f *traceFlags) complete(command []string) (err error) {
	if err = f.completeLaunch(&f.Launch, "trace", command); err != nil {
		return err
	}
	if f.CUPTI != "" {
		if f.CUPTI, err = filepath.Abs(f.CUPTI); err != nil {
			return err
		}
	}
	for i, domain := range f.Domains {
		f.Domains[i] = strings.ToLower(strings.TrimSpace(domain))
	}
	limit, err := humanize.ParseBytes(f.spoolLimit)
	if err != nil {
		return fmt.Errorf("--spool-limit takes a size such as 512MiB, not %q", f.spoolLimit)
	}
	f.SpoolLimit = int64(limit)
	return f.Validate()
}

func (f *traceFlags) trace() (err error) {
	f.Agent, err = agent.Library.Install(func() {
		if !f.quiet {
			fmt.Fprintln(os.Stderr, "gpuscope: compiling the agent; this happens once")
		}
	})
	if err != nil {
		return &exit{statusOwnFailure, err}
	}
	f.Progress = progressBar(os.Stderr)
	outcome, err := capture.Trace(f.Request)
	return conclude(outcome, err, f.quiet)
}
