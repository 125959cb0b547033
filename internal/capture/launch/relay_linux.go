package launch

// A signal for the whole process group, such as Ctrl-C, reaches the program by itself, and passing it on
// would deliver it twice. One sent to gpuscope alone must be passed on. Go cannot see who sent a signal,
// and a guess from the terminal's foreground group goes wrong under timeout, systemd and Slurm. So a
// second process in the group, the witness, reports what it receives: what it did not get, nor did the
// program.

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	witnessName = "signal-witness"
	// witnessDelay is how long a signal may take to reach the witness and be reported.
	witnessDelay = 100 * time.Millisecond
	// lateSignals is how long after the program's end a signal is still taken to have been meant for it.
	lateSignals = 250 * time.Millisecond
)

var relayed = []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM}

// RunAsWitness does the witness's job and reports true, if this process was started to be one.
func RunAsWitness() bool {
	if os.Args[0] != witnessName {
		return false
	}
	received := make(chan os.Signal, 16)
	signal.Notify(received, relayed...)
	go func() {
		for sig := range received {
			if number, ok := sig.(syscall.Signal); ok {
				_, _ = os.Stdout.Write([]byte{byte(number)}) // if gpuscope is gone, the input ends too
			}
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
	return true
}

type relay struct {
	received    chan os.Signal
	witnessed   chan os.Signal
	ended       chan struct{}
	interrupted chan struct{}
	dismiss     func()
}

func newRelay() *relay {
	r := &relay{make(chan os.Signal, 16), make(chan os.Signal, 16), make(chan struct{}), make(chan struct{}), func() {}}
	r.startWitness()
	for _, sig := range relayed {
		if !wasIgnored(sig) {
			signal.Notify(r.received, sig)
		}
	}
	// A closed standard error must not turn the program's exit status into gpuscope's SIGPIPE.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	return r
}

// Without a witness, every signal is passed on.
func (r *relay) startWitness() {
	witness := &exec.Cmd{Path: "/proc/self/exe", Args: []string{witnessName}, Env: []string{"GOMAXPROCS=1"}, Dir: "/"}
	lifeline, inputErr := witness.StdinPipe()
	reports, outputErr := witness.StdoutPipe()
	if inputErr != nil || outputErr != nil || witness.Start() != nil {
		return
	}
	reaped := make(chan struct{})
	r.dismiss = func() {
		_ = witness.Process.Kill() // it may have ended already
		<-reaped
		lifeline.Close()
	}
	go func() {
		defer close(reaped)
		number := make([]byte, 1)
		for _, err := reports.Read(number); err == nil; _, err = reports.Read(number) {
			r.report(syscall.Signal(number[0]))
		}
		// A signal that comes before the witness is ready kills it, which is a report too.
		if witness.Wait() != nil && witness.ProcessState != nil {
			if status, ok := witness.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				r.report(status.Signal())
			}
		}
	}()
}

func (r *relay) report(sig os.Signal) {
	select {
	case r.witnessed <- sig:
	case <-r.ended:
	}
}

func (r *relay) close() {
	close(r.ended)
	r.dismiss()
}

func (r *relay) run(program *os.Process) {
	lastWitnessed := map[os.Signal]time.Time{}
	type arrival struct {
		sig os.Signal
		at  time.Time
	}
	due := make(chan arrival, 64)
	for {
		select {
		case sig := <-r.witnessed:
			lastWitnessed[sig] = time.Now()
		case sig := <-r.received:
			arrived := arrival{sig, time.Now()}
			time.AfterFunc(witnessDelay, func() { due <- arrived })
		case arrived := <-due:
			group, _ := unix.Getpgid(program.Pid)
			if group != unix.Getpgrp() || lastWitnessed[arrived.sig].Before(arrived.at.Add(-witnessDelay)) {
				_ = program.Signal(arrived.sig) // it may have ended meanwhile
			}
		case <-r.ended:
			r.awaitInterrupt()
			return
		}
	}
}

func (r *relay) awaitInterrupt() {
	ended := time.Now()
	for sig := range r.received {
		if time.Since(ended) > lateSignals && (sig == unix.SIGINT || sig == unix.SIGQUIT || sig == unix.SIGTERM) {
			close(r.interrupted)
			return
		}
	}
}
