package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gpuscope/gpuscope/internal/synth"
	"github.com/gpuscope/gpuscope/internal/testkit/browser"
)

const (
	drawn   = `$(".plot[aria-busy=false]")`
	hasRows = `$("[role=rowgroup] [role=row]:not(.waiting)")`
)

// redraw turns the wheel, and returns the milliseconds until the page has drawn the new data.
func redraw(tab *browser.Tab, where, across, along float64) float64 {
	return browser.Eval[float64](tab, fmt.Sprintf(`new Promise((done) => {
		const plot = $(".plot"), box = plot.getBoundingClientRect(), start = performance.now();
		plot.dispatchEvent(new WheelEvent("wheel", {clientX: box.x + box.width * %g, deltaX: %g, deltaY: %g}));
		new MutationObserver((_, observer) => {
			if (plot.ariaBusy !== "false") return;
			observer.disconnect();
			setTimeout(() => done(performance.now() - start));
		}).observe(plot, {attributeFilter: ["aria-busy"]});
	})`, where, across, along))
}

// walk dives from the whole run to single kernels and comes back, again and again, panning on the way.
func walk(tab *browser.Tab, events int64) series {
	const zoomStep = 200 // a factor of 1.8
	random, levels := rand.New(rand.NewPCG(3, 4)), int(math.Log(float64(events)/30)/math.Log(1.8))
	var times series
	for step := 0; len(times) < 300; step++ {
		along := map[bool]float64{true: -zoomStep, false: zoomStep}[step/levels%2 == 0]
		times = append(times, redraw(tab, random.Float64(), 0, along), redraw(tab, 0.5, 800*random.Float64()-400, 0))
	}
	slices.Sort(times)
	return times
}

func browse(path string, events int64) readings {
	tab, all := browser.Start(check, 1600, 900, 1), readings{}
	defer tab.Close()
	timed := func(figure string, act func(), until string) {
		start := time.Now()
		act()
		tab.Await(until)
		all[figure] = float64(time.Since(start).Milliseconds())
	}
	open := func(link string) func() {
		return func() { browser.Eval[string](tab, fmt.Sprintf("location.hash = %q", link)) }
	}
	time.Sleep(time.Second) // lets the browser finish starting
	var pid int
	timed("first", func() {
		server, address, err := browser.Serve(gpuscope, path)
		check(err)
		pid = server.Process.Pid
		tab.Go(address + "#timeline")
	}, drawn)
	defer func() { check(must(os.FindProcess(pid)).Kill()) }()

	times := walk(tab, events)
	all["redraw_median"], all["redraw_p95"] = times.median(), times[len(times)*95/100]
	timed("search", func() { tab.Type("/checkpoint\r") }, `$(".panel:not([hidden])")`)
	timed("span", open("timeline?span-from=1000000&span-to=9000000000000"), hasRows)
	timed("summary", open("summary"), `$(".shares")`)
	timed("sort", open("launches?flat&sort=duration&descending"), hasRows)
	timed("sort_whole", func() {}, `$(".grid[aria-busy=false]")`)
	all["sort_whole"] += all["sort"]
	timed("jump", func() { browser.Eval[float64](tab, `$(".grid").scrollTop = $(".grid").scrollHeight / 2`) },
		`$(".grid[aria-busy=false]") && `+hasRows+`?.ariaRowIndex > 1000`)
	all["server"] = peakMegabytes(pid)
	for _, renderer := range tab.Renderers() {
		all["page"] = max(all["page"], peakMegabytes(renderer))
	}
	return all
}

func measureViewer() string {
	var sizes []*contender
	headings := []string{"Viewer"}
	for _, millions := range []int64{1, 10, 100} {
		path := filepath.Join(work, fmt.Sprint(millions, ".parquet"))
		check(synth.Write(path, millions*1e6))
		sizes = append(sizes, &contender{name: fmt.Sprint(millions, " million events"), run: func() readings { return browse(path, millions*1e6) }})
		headings = append(headings, sizes[len(sizes)-1].name)
	}
	interleave(sizes...)
	t := newTable(headings...)
	for _, line := range [][2]string{
		{"first", "First picture, ms"}, {"redraw_median", "Redraw, median ms"}, {"redraw_p95", "Redraw, 95th percentile ms"},
		{"search", "Search typed and match shown, ms"}, {"span", "Statistics of the whole run's span, first rows, ms"}, {"summary", "Summary, first figures, ms"},
		{"sort", "Launches by duration, first rows, ms"}, {"sort_whole", "The same, final, ms"}, {"jump", "Jump to the middle of that table, ms"},
		{"server", "Server's peak resident MB"}, {"page", "Page's peak resident MB, with Chromium's libraries"},
	} {
		cells := []string{line[1]}
		for _, size := range sizes {
			cells = append(cells, size.series(line[0]).show(0))
		}
		t.row(cells...)
	}
	return t.String()
}
