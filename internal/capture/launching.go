package capture

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
	"github.com/gpuscope/gpuscope/internal/capture/watch"
	"github.com/gpuscope/gpuscope/internal/crash/autopsy"
	"github.com/gpuscope/gpuscope/internal/crash/secrets"
	"github.com/gpuscope/gpuscope/report"
)

// Launch is what every kind of run needs.
type Launch struct {
	Program launch.Program
	Watch   watch.Options
	Output  string // "" for a new name in the current directory
	Replace bool
}

// Outcome is how a run ended.
type Outcome struct {
	Report string
	Exit   *report.Exit // nil if the program never ran
}

// prepare does what can fail before the program starts.
func (l *Launch) prepare() (executable string, out *output, err error) {
	if executable, err = l.Program.Find(); err == nil {
		out, err = createOutput(l.Output, l.Program.Command[0], l.Replace)
	}
	return executable, out, err
}

// secretCandidates has the arguments too, for `env TOKEN=...` and `--token=...`.
func (l *Launch) secretCandidates() []string {
	return slices.Concat(l.Program.Environment, l.Program.Command)
}

// describe returns the facts that are known at the start.
func (l *Launch) describe() report.Run {
	host, _ := os.Hostname() // a report is of use without it
	run := report.Run{Start: time.Now(), Command: slices.Clone(l.Program.Command), Directory: l.Program.Directory,
		Host:    report.Host{Name: host, OS: runtime.GOOS, Arch: runtime.GOARCH},
		Domains: []string{}, Notices: []report.Notice{}, Processes: []report.Process{}, Incidents: []report.Incident{}}
	hideSecrets(&run, l.secretCandidates())
	return run
}

// hideSecrets leaves alone the names that events are matched by, such as the host's.
func hideSecrets(run *report.Run, candidates []string) {
	texts, candidates := []any{&run.Command, &run.Notices, &run.Incidents}, slices.Clone(candidates)
	for i := range run.Processes {
		texts, candidates = append(texts, &run.Processes[i].Command), append(candidates, strings.Fields(run.Processes[i].Command)...)
	}
	secrets.Hide(&texts, candidates...)
}

// startWatched starts a program. Once that has ended, Ctrl-C ends any download of debug files.
func startWatched(program *launch.Program, executable string, options watch.Options) (*launch.Process, *watch.Watcher, error) {
	stop := make(chan struct{})
	options.Symbols.Stop = stop
	watcher := watch.New(options)
	process, err := program.Start(executable, watcher)
	if err == nil {
		go func() {
			<-process.Interrupted()
			close(stop)
		}()
	}
	return process, watcher, err
}

func (o *output) begin(run report.Run, source string) (*report.Writer, error) {
	writer, err := report.NewWriter(o, run, source)
	if err != nil {
		return nil, fmt.Errorf("cannot write the report %s: %w; make room, or choose another place with -o", o.path, cause(err))
	}
	return writer, nil
}

// watchNotices say what went unwatched. Under `trace`, that needs a warning only if a crash was missed.
func watchNotices(run *report.Run, unwatched []string, isDebug bool) noticeList {
	const signalled = 128
	missed := run.Exit != nil && autopsy.DumpsCore(run.Exit.Code-signalled) && len(run.Incidents) == 0
	var list noticeList
	list.add(len(unwatched) > 0, "not-watched",
		"`gpuscope explain` reads a core file (ulimit -c unlimited). In a container, ptrace needs the SYS_PTRACE capability.",
		"%s. A crash there has no stacks.", strings.Join(unwatched, "; "))
	if len(list) > 0 {
		list[0].Expected = !missed && !isDebug
	}
	list.add(missed && len(unwatched) == 0 && !isDebug, "crash-not-seen", "`gpuscope debug` watches every child.",
		"The exit status, %d, is that of a crash, in a child that had not used the GPU and so was not watched.", exitCode(run))
	return list
}

func exitCode(run *report.Run) int {
	if run.Exit == nil {
		return 0
	}
	return run.Exit.Code
}
