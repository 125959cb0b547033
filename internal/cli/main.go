// Package cli holds gpuscope's commands. It is the only package that prints.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuscope/gpuscope/internal/capture"
	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

// Exit statuses. A command that runs a program exits with the program's, so its own must stand apart.
const (
	statusError      = 1
	statusUsage      = 2
	statusOwnFailure = 125
)

// runsProgram marks, in a command's annotations, that its own failures exit with statusOwnFailure.
const runsProgram = "runs a program"

// exit ends a command with a status, and an error to print if it has one. Any other error is wrong usage.
type exit struct {
	status int
	err    error
}

func (e *exit) Error() string { return fmt.Sprint("exit status ", e.status) }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return &exit{statusError, err}
}

// Main runs gpuscope with the given arguments, and returns its exit status.
func Main(arguments []string) int {
	if launch.RunAsWitness() {
		return 0
	}
	root := &cobra.Command{
		Use:           "gpuscope",
		Short:         "Shows what a GPU program did, with no change to the program",
		Example:       "  gpuscope trace -- python train.py\n  gpuscope view python-1.gpuscope.parquet",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(traceCommand(), debugCommand(), bisectCommand(), explainCommand(), statsCommand(), viewCommand(), exportCommand(), recoverCommand())
	root.SetArgs(arguments)

	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if ending, ok := errors.AsType[*exit](err); ok {
		if ending.err != nil {
			printError(ending.err)
		}
		return ending.status
	}
	printError(fmt.Errorf("%w\nSee %s --help", err, command.CommandPath()))
	if command.Annotations[runsProgram] != "" {
		return statusOwnFailure
	}
	return statusUsage
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}

func printError(err error) {
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = words.Printable(strings.ReplaceAll(line, "\t", "  "))
	}
	fmt.Fprintln(os.Stderr, "gpuscope:", strings.Join(lines, "\n"))
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// aboutReport says in one line what is wrong with a report, and what to do.
func aboutReport(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok && pathError.Path == path {
		err = pathError.Err
	}
	var fix string
	switch {
	case errors.Is(err, report.ErrUnfinished):
		fix = "; if its recording or copying was interrupted, run: " + capture.RecoverCommand(path)
	case errors.Is(err, report.ErrNotReport):
		fix = "; `gpuscope trace` and `gpuscope debug` make one"
	case errors.Is(err, report.ErrDamaged):
		fix = "; copy it again from where it was recorded"
	case errors.Is(err, report.ErrNewer):
		fix = "; upgrade gpuscope"
	}
	return fmt.Errorf("%s: %s%s", words.Printable(path), words.Printable(err.Error()), fix)
}

func tallyReport(path string, add func(*report.Reader) error) error {
	reader, err := report.Open(path)
	if err == nil {
		err = errors.Join(add(reader), reader.Close())
	}
	if err != nil {
		return aboutReport(path, err)
	}
	return nil
}
