package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"os/user"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/gpuscope/gpuscope/internal/viewer"
	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

// viewerMemory is where the collector starts to work harder. It is a goal, not a cap.
const viewerMemory = 380 << 20

func viewCommand() *cobra.Command {
	var port uint16
	var noBrowser bool
	command := &cobra.Command{
		Use:   "view [flags] REPORT...",
		Short: "Show reports in the browser",
		Long: "Serves a summary, a timeline and tables to this machine's browser, until Ctrl-C. The address is\n" +
			"the first line of standard output. Several reports share one timeline, by their clocks.",
		DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("name a report: gpuscope view REPORT")
			}
			return failed(view(paths, port, noBrowser))
		},
	}
	command.Flags().Uint16Var(&port, "port", 0, "listen on this `PORT` of 127.0.0.1 (default any free one)")
	command.Flags().BoolVar(&noBrowser, "no-browser", false, "print the address and open no browser")
	return command
}

// openStore leaves the reports open for the life of the process.
func openStore(paths []string) (*store.Store, error) {
	sources := make([]store.Source, len(paths))
	for i, path := range paths {
		reader, err := report.Open(path)
		if err != nil {
			return nil, aboutReport(path, err)
		}
		sources[i] = store.Source{Reader: reader, Path: path}
	}
	reports, err := store.New(sources)
	if err != nil {
		return nil, aboutReport(strings.Join(paths, " or "), err)
	}
	return reports, nil
}

func view(paths []string, port uint16, noBrowser bool) error {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(viewerMemory)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("port %d is in use; choose another, or leave out --port to get a free one", port)
	} else if err != nil {
		return fmt.Errorf("cannot serve the page: %w; choose another --port", err)
	}
	reports, err := openStore(paths)
	if err != nil {
		return err
	}
	handler, ended := viewer.New(reports), make(chan error, 1)
	go func() { ended <- (&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(listener) }()
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)

	address := "http://" + listener.Addr().String() + handler.Path()
	fmt.Println(address)
	if tunnel := tunnelCommand(os.Getenv("SSH_CONNECTION"), listener.Addr().(*net.TCPAddr).Port); tunnel != "" {
		fmt.Fprintf(os.Stderr, "To reach it from your own machine, run this there, and then open the address above:\n  %s\n", tunnel)
	} else if !noBrowser {
		go openBrowser(address)
	}
	fmt.Fprintln(os.Stderr, "Press Ctrl-C to stop.")
	select {
	case err := <-ended:
		return err
	case <-stop:
		return nil
	}
}

func openBrowser(address string) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	if browser.OpenURL(address) != nil {
		fmt.Fprintln(os.Stderr, "No browser could be started; open the address above in one.")
	}
}

// tunnelCommand is empty outside SSH. sshd gives the client's address and port, and then its own.
func tunnelCommand(connection string, port int) string {
	ends := strings.Fields(connection)
	if len(ends) != 4 {
		return ""
	}
	command := fmt.Sprintf("ssh -N -L %d:127.0.0.1:%[1]d ", port)
	if ends[3] != "22" {
		command += "-p " + ends[3] + " "
	}
	if account, err := user.Current(); err == nil {
		command += account.Username + "@"
	}
	return words.Printable(command + ends[2])
}
