package test

import (
	"bufio"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/internal/testkit/browser"
	"github.com/gpuscope/gpuscope/report"
)

const markup = `<img src=x onerror=alert(1)></script>`

func oddReports(t *testing.T) map[string]string {
	event := func(kind report.Kind, name string, start, duration int64) testkit.Row {
		row := testkit.Row{Op: report.Op{Kind: kind, Name: name, Process: 1, Thread: 1}, Start: start, Duration: duration, Issued: report.Unknown}
		if kind.IsDeviceWork() {
			row.Device, row.Issued, row.Correlation = "cuda:0", start, 9
		}
		return row
	}
	var threads, piled, readings, hostile []testkit.Row
	for i := range int64(2000) {
		threads = append(threads, event(report.Call, "call", i, 5000))
		threads[i].Thread = uint32(i + 1)
		piled = append(piled, event(report.Call, "instant", 50, 0), event(report.Kernel, "overlapping", i, 9000), event(report.Range, "deep", i, 9000-2*i))
	}
	for i, value := range []float64{math.NaN(), 1, math.Inf(1), -3, math.NaN()} {
		readings = append(readings, event(report.Counter, "heat", int64(i)*1000, report.Unknown))
		readings[i].Value = value
	}
	for _, kind := range []report.Kind{report.Call, report.Kernel, report.Copy, report.Range, "from the future"} {
		for i, name := range []string{markup, strings.Repeat("ns::long<", 1200), "\x1b[2J\u202e\xff", "", "__proto__"} {
			hostile = append(hostile, event(kind, name, int64(i)*1000, 900))
		}
	}
	paths := map[string]string{"empty": testkit.Write(t, report.Run{})}
	for name, rows := range map[string][]testkit.Row{"one": {event(report.Call, "only", 0, 0)}, "threads": threads, "piled": piled, "readings": readings, "hostile": hostile} {
		paths[name] = testkit.Write(t, report.Run{Command: []string{markup}, Start: time.Unix(1e9, 0)}, rows)
	}
	return paths
}

func TestOddReportsAllDraw(t *testing.T) {
	p := startBrowser(t)
	for name, path := range oddReports(t) {
		p.serve(path)
		p.open("summary")
		for _, link := range allPages[1:] {
			p.Await(fmt.Sprintf(`await new Promise((done) => { addEventListener("hashchange", done); location.hash = %q; })`, link))
			p.Settle()
			p.expectNoFailure()
			testkit.Equal(t, "images", browser.Eval[int](p.Tab, `$$("#page img").length`), 0)
		}
		p.open("timeline")
		switch name {
		case "empty":
			p.reads("#page", "no events to draw")
		case "one", "threads":
			testkit.Equal(t, name+" is painted", p.painted("Thread") > 0, true)
			p.Await(`($(".scroller").scrollTop = 1e6, $(".names").innerText.includes("tid ` + map[string]string{"one": "1", "threads": "2000"}[name] + `"))`)
		case "readings":
			p.Hover(p.inRow("heat", 0.9))
			p.reads(".tooltip", "-3")
		case "piled":
			testkit.Equal(t, "overlapping work is painted", p.painted("Stream") > 0.7, true)
		case "hostile":
			p.ClickAt(p.inRow("Stream", 0.1))
			p.reads(".panel", markup, "Its call is not in the report")
		}
	}
}

func TestLinksWithNonsenseStillOpen(t *testing.T) {
	p := view(t, trainStep)
	for _, link := range []string{"nowhere", "timeline?from=9&to=-5&pins=1e9.x.-1.0&folded=.&scroll=99999999&span-from=3&span-to=1", "calls?flat&at=99999999999&sort=%00",
		"launches?from=5&to=1&shortest=x&name=%ff"} {
		p.open(link)
	}
}

func TestFailingPanelLeavesTheRest(t *testing.T) {
	p := view(t, trainStep)
	p.Go(p.address + "#" + steady + "&event=99999999")
	p.reads(".task .failure", "no such event")
	p.Settle()
	p.ClickAt(p.inRow("Ranges", 0.5))
	p.reads(".panel", "step")
	p.expectNoFailure()

	testkit.Check(t, p.server.Process.Signal(os.Interrupt))
	testkit.Check(t, p.server.Wait())
	p.Click("button", "Zoom in")
	p.reads(".task .failure", "server has stopped")
	testkit.Equal(t, "the last picture stays", p.painted("Ranges") > 0.5, true)
	for _, problem := range p.Problems() {
		if !strings.HasPrefix(problem, "Failed to load resource") {
			t.Error(problem)
		}
	}
}

func TestViewRefusals(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Check(t, err)
	defer taken.Close()
	port := fmt.Sprint(taken.Addr().(*net.TCPAddr).Port)
	run(t, gpuscope, "view", "--port", port, trainStep).expect(t, 1, "port "+port+" is in use")
	run(t, gpuscope, "view", "page_test.go").expect(t, 1, "page_test.go", "not a gpuscope report")
}

func TestOverSSHItPrintsTheTunnel(t *testing.T) {
	for connection, want := range map[string]string{"192.0.2.1 5 192.0.2.9 2222": "-p 2222 ", "": "opened http://127.0.0.1:"} {
		tools := t.TempDir()
		testkit.Check(t, os.WriteFile(tools+"/xdg-open", []byte("#!/bin/sh\necho opened $1 >/proc/$PPID/fd/2\n"), 0o700))
		server := exec.Command(gpuscope, "view", trainStep)
		server.Env = append(os.Environ(), "PATH="+tools, "SSH_CONNECTION="+connection)
		output, err := server.StderrPipe()
		testkit.Check(t, err)
		testkit.Check(t, server.Start())
		giveUp := time.AfterFunc(time.Minute, func() { _ = server.Process.Kill() })
		said := ""
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if said += lines.Text(); strings.Contains(said, want) && strings.Contains(said, "Ctrl-C") {
				_ = server.Process.Signal(os.Interrupt) // Wait tells
			}
		}
		giveUp.Stop()
		testkit.Check(t, server.Wait())
		testkit.Equal(t, "tunnel and browser in "+said, [2]bool{strings.Contains(said, "ssh -N -L"), strings.Contains(said, "opened")}, [2]bool{connection != "", connection == ""})
	}
}
