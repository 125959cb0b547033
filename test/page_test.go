package test

import (
	"fmt"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/internal/testkit/browser"
)

const (
	trainStep = "testdata/reports/train_step.gpuscope.parquet"
	plot      = `$(".plot")`
	bodyRows  = "[role=rowgroup] [role=row]"
)

var allPages = strings.Fields("summary timeline launches launches?flat calls calls?flat transfers transfers?flat ranges ranges?flat crash")

// page is the viewer in Chromium. Any error in its console fails the test.
type page struct {
	*browser.Tab
	t       *testing.T
	server  *exec.Cmd
	address string
}

func startBrowser(t *testing.T) *page {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		testkit.Lacking(t, "chromium")
	}
	p := &page{Tab: browser.Start(func(err error) { t.Helper(); testkit.Check(t, err) }, 1280, 800, 1), t: t}
	t.Cleanup(p.Close)
	return p
}

func view(t *testing.T, reports ...string) *page {
	t.Helper()
	p := startBrowser(t)
	p.serve(reports...)
	return p
}

func (p *page) serve(reports ...string) {
	server, address, err := browser.Serve(gpuscope, reports...)
	testkit.Check(p.t, err)
	p.server, p.address = server, address
	p.t.Cleanup(func() {
		testkit.Equal(p.t, "errors in the console", p.Problems(), nil)
		_, _ = server.Process.Kill(), server.Wait() // it may have been stopped already
		if said := fmt.Sprint(server.Stderr); strings.Contains(said, "goroutine") {
			p.t.Errorf("the server said:\n%s", said)
		}
	})
}

func (p *page) open(link string) {
	p.t.Helper()
	p.Go(p.address + "#" + link)
	p.Settle()
	p.expectNoFailure()
}

func (p *page) expectNoFailure() {
	p.t.Helper()
	if failure := p.Text(".failure:not([hidden])"); failure != "" {
		p.t.Fatalf("%s shows: %s", browser.Eval[string](p.Tab, "location.hash"), failure)
	}
}

// reads waits until an element has all of the given texts.
func (p *page) reads(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.Await(fmt.Sprintf("$(%q)?.innerText.includes(%q)", selector, text))
	}
}

// settingsAfter waits for an action to change the address, and returns its settings as numbers.
func (p *page) settingsAfter(act func()) map[string]float64 {
	p.t.Helper()
	before := browser.Eval[string](p.Tab, "location.hash")
	act()
	p.Await(fmt.Sprintf("location.hash !== %q", before))
	p.Settle()
	// The address follows the view once that has rested for a quarter of a second.
	p.Await(`location.hash === await new Promise((done) => setTimeout(() => done(location.hash), 400))`)
	_, query, _ := strings.Cut(browser.Eval[string](p.Tab, "location.hash"), "?")
	values, err := url.ParseQuery(query)
	testkit.Check(p.t, err)
	numbers := map[string]float64{}
	for name := range values {
		numbers[name], _ = strconv.ParseFloat(values.Get(name), 64) // the others only need to be there
	}
	return numbers
}

// inRow returns a point of the plot, on the first line of the row with a label.
func (p *page) inRow(label string, across float64) browser.Point {
	p.t.Helper()
	top := p.Within(fmt.Sprintf(`$$(".scroller [role=treeitem]").find((e) => e.innerText.startsWith(%q))`, label), 0, 0).Y
	return browser.Point{X: p.Within(plot, across, 0).X, Y: top + 14}
}

// painted returns the share of a row's first line that is neither ground nor grid.
func (p *page) painted(label string) float64 {
	p.t.Helper()
	y := p.inRow(label, 0).Y - p.Within(plot, 0, 0).Y
	return browser.Eval[float64](p.Tab, fmt.Sprintf(`new Uint32Array(%s.getContext("2d").getImageData(0, %g, %[1]s.width, 1).data.buffer)
		.filter((pixel) => (pixel & 255) < 222 || (pixel >> 16 & 255) < 222).length / %[1]s.width`, plot, y))
}
