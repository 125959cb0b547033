package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gpuscope/gpuscope/agent"
	"github.com/gpuscope/gpuscope/internal/capture"
	"github.com/gpuscope/gpuscope/internal/capture/launch"
)

type traceFlags struct {
	capture.Request
	spoolLimit string
	directory  string
	variables  []string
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
	flags.SetInterspersed(false)
	flags.SortFlags = false
	flags.StringVarP(&f.Output, "output", "o", "", "the report `FILE` (default PROGRAM-N.gpuscope.parquet)")
	flags.BoolVarP(&f.Replace, "force", "f", false, "replace the report if it exists")
	flags.StringSliceVarP(&f.Domains, "trace", "t", capture.Domains(), "the `DOMAINS` to record")
	flags.BoolVar(&f.AllCalls, "all-calls", false, "also record CUDA's query calls, such as cudaGetDevice")
	flags.DurationVar(&f.Delay, "delay", 0, "start recording after this `TIME`, such as 10s")
	flags.DurationVar(&f.Duration, "duration", 0, "stop recording after this `TIME`; the program runs on")
	flags.StringVar(&f.CaptureRange, "capture-range", "",
		"record only inside NVTX ranges of this `NAME`; "+capture.ProfilerRange+" means cudaProfilerStart to cudaProfilerStop")
	flags.DurationVar(&f.KeepLast, "keep-last", 0, "keep only the last `TIME` of the run")
	flags.StringVar(&f.SpoolParent, "spool-dir", "", "the `DIRECTORY` where events wait (default $TMPDIR or /tmp)")
	flags.StringVar(&f.spoolLimit, "spool-limit", "16GiB", "the `SIZE` of backlog past which events are dropped")
	flags.StringVar(&f.directory, "cwd", ".", "run the program in this `DIRECTORY`")
	flags.StringArrayVar(&f.variables, "env", nil, "set `NAME=VALUE` for the program; may be repeated")
	flags.StringVar(&f.CUPTI, "cupti", "", "use this libcupti `FILE` and search for no other")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no summary, only warnings")
	return command
}

// complete checks the flags and fills in the rest of the request.
func (f *traceFlags) complete(command []string) (err error) {
	if len(command) == 0 {
		return errors.New("name a program to run: gpuscope trace -- PROGRAM")
	}
	f.Program = launch.Program{Command: command, Environment: os.Environ()}
	if f.Program.Directory, err = filepath.Abs(f.directory); err != nil {
		return err
	}
	if info, err := os.Stat(f.Program.Directory); err != nil || !info.IsDir() {
		return fmt.Errorf("--cwd %s is not a directory", f.directory)
	}
	if f.directory != "." {
		f.Program.Environment.Set("PWD", f.Program.Directory)
	}
	for _, variable := range f.variables {
		name, value, found := strings.Cut(variable, "=")
		if !found || name == "" {
			return fmt.Errorf("--env takes NAME=VALUE, not %q", variable)
		}
		f.Program.Environment.Set(name, value)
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
	f.Agent, err = agent.Install(func() {
		if !f.quiet {
			fmt.Fprintln(os.Stderr, "gpuscope: compiling the agent; this happens once")
		}
	})
	if err != nil {
		return &exit{statusOwnFailure, err}
	}
	f.Progress = progressBar(os.Stderr)
	outcome, err := capture.Trace(f.Request)
	if notStarted, ok := errors.AsType[*launch.Error](err); ok {
		return &exit{notStarted.Status, err}
	}
	if err == nil {
		err = summarise(os.Stderr, outcome.Report, f.quiet)
	}
	// A program's failure matters more to its caller than gpuscope's.
	if err != nil && (outcome.Exit == nil || outcome.Exit.Code == 0) {
		return &exit{statusOwnFailure, err}
	}
	return &exit{outcome.Exit.Code, err}
}
