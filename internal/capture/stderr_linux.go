package capture

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/gpuscope/gpuscope/internal/capture/launch"
)

const keptLines, keptBytes = 30, 8 << 10

// stderrTap keeps the last lines of the program's standard error, and leaves it the kind of file that it was.
// A plain file is read back afterwards. A pipe or a terminal gets another in front of it.
type stderrTap struct {
	from, to *os.File // the two ends, or nil
	offset   int64    // in a plain file, or -1
	last     []byte
	drained  chan error
}

func tapStderr(program *launch.Program) *stderrTap {
	t := &stderrTap{offset: -1, drained: make(chan error, 1)}
	info, err := os.Stderr.Stat()
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		t.offset = info.Size()
	case term.IsTerminal(int(os.Stderr.Fd())):
		t.from, t.to = openTerminal()
	case info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0:
		t.from, t.to, _ = os.Pipe() // without one, the lines are not kept
		if output, err := os.Stdout.Stat(); err == nil && os.SameFile(info, output) {
			program.Stdout = t.to // so that the two stay in order
		}
	}
	program.Stderr = t.to
	return t
}

// openTerminal leaves the turning of line ends to the real one.
func openTerminal() (from, to *os.File) {
	main, side, err := pty.Open()
	if err != nil {
		return nil, nil
	}
	defer main.Close()
	_ = pty.InheritSize(os.Stderr, side) // with no size, programs assume one
	if _, err = term.MakeRaw(int(side.Fd())); err == nil {
		// Go gives deadlines only to a file that does not block when it is first seen.
		var copied int
		if copied, err = unix.FcntlInt(main.Fd(), unix.F_DUPFD_CLOEXEC, 0); err == nil && unix.SetNonblock(copied, true) == nil {
			return os.NewFile(uintptr(copied), "terminal"), side
		}
	}
	side.Close()
	return nil, nil
}

func (t *stderrTap) Write(content []byte) (int, error) {
	t.last = append(t.last, content...)
	t.last = t.last[max(len(t.last)-keptBytes, 0):]
	return os.Stderr.Write(content)
}

func (t *stderrTap) started() {
	if t.to == nil {
		return
	}
	t.to.Close()
	go func() {
		_, err := io.Copy(t, t.from)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.from.Close() // if nobody reads gpuscope's, the program must find that out too
		}
		t.drained <- err
	}()
}

func (t *stderrTap) finish() []string {
	if t.to != nil {
		// Children that live on keep it open, and cat serves them from here on.
		_ = t.from.SetReadDeadline(time.Now().Add(200 * time.Millisecond)) // it may be closed already
		if errors.Is(<-t.drained, os.ErrDeadlineExceeded) && unix.SetNonblock(int(t.from.Fd()), false) == nil {
			relay := exec.Command("cat")
			relay.Stdin, relay.Stdout = t.from, os.Stderr
			_ = relay.Start() // without it, they get SIGPIPE
		}
	} else if file, err := os.Open("/proc/self/fd/2"); t.offset >= 0 && err == nil {
		defer file.Close()
		size, _ := file.Seek(0, io.SeekEnd)
		t.last, _ = io.ReadAll(io.NewSectionReader(file, max(t.offset, size-keptBytes), keptBytes))
	}
	lines := strings.FieldsFunc(strings.ToValidUTF8(string(t.last), "\ufffd"), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(t.last) == keptBytes && len(lines) > 0 {
		lines = lines[1:] // its start is gone, and the rest of a secret would go unrecognised
	}
	return lines[max(len(lines)-keptLines, 0):]
}
