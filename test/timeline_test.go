package test

import (
	"fmt"
	"math"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/internal/testkit/browser"
)

// A few of the recorded run's steps.
const steady = "timeline?from=8200000000&to=8228000000"

func TestTimelineGestures(t *testing.T) {
	p := view(t, trainStep)
	p.open(steady)
	if share := p.painted("Stream 7"); share < 0.2 || share > 0.9 {
		t.Errorf("kernels cover %.2f of their row", share)
	}
	middle, sign := p.Within(plot, 0.5, 0.6), func(change float64) float64 { return math.Round(change/1e5) / max(math.Abs(math.Round(change/1e5)), 1) }
	from, to := 8200e6, 8228e6
	for _, gesture := range []struct {
		name         string
		act          func()
		widens, pans float64
	}{
		{"wheel", func() { p.Wheel(middle, 0, -100, 0) }, -1, 0},
		{"sideways wheel", func() { p.Wheel(middle, 100, 0, 0) }, 0, 1},
		{"drag", func() { p.Drag(middle, browser.Point{X: middle.X + 150, Y: middle.Y}, 0) }, 0, -1},
		{"pinch", func() { p.Pinch(middle, 300, 100) }, 1, math.NaN()},
		{"W", func() { p.Hover(middle); p.Press("KeyW", "w", 87, 0) }, -1, 0},
		{"S", func() { p.Press("KeyS", "s", 83, 0) }, 1, 0},
		{"A", func() { p.Press("KeyA", "a", 65, 0) }, 0, -1},
		{"D", func() { p.Press("KeyD", "d", 68, 0) }, 0, 1},
		{"overview", func() { p.ClickAt(p.Within(`$(".overview")`, 0.3, 0.5)) }, 0, -1},
	} {
		now := p.settingsAfter(gesture.act)
		testkit.Equal(t, gesture.name+" widens", sign(now["to"]-now["from"]-(to-from)), gesture.widens)
		if !math.IsNaN(gesture.pans) {
			testkit.Equal(t, gesture.name+" pans", sign((now["to"]+now["from"]-to-from)/4), gesture.pans)
		}
		from, to = now["from"], now["to"]
	}
}

func TestAddressHoldsTheView(t *testing.T) {
	p := view(t, trainStep)
	p.open(steady)
	p.settingsAfter(func() { p.Click("button", "Pin Stream 7") })
	p.settingsAfter(func() { p.Click(".scroller [role=treeitem]", "NVIDIA") })
	p.settingsAfter(func() { p.Click("button", "Zoom in") })
	p.settingsAfter(func() { p.ClickAt(p.inRow("Ranges", 0.5)) })
	const picture = `$(".names").innerText + $(".panel").innerText + $(".plot").toDataURL()`
	p.Hover(browser.Point{})
	p.reads(".panel", "range", "step")
	p.Settle()
	before := browser.Eval[string](p.Tab, picture)

	p.open(browser.Eval[string](p.Tab, "location.hash.slice(1)"))
	p.Await(fmt.Sprintf("%s === %q", picture, before))
	p.reads("[aria-label='Pinned rows']", "Stream 7")
	p.settingsAfter(func() { p.Click("button", "Whole run") })
	p.settingsAfter(func() { browser.Eval[bool](p.Tab, "!history.back()") })
	p.reads(".extent", "14.0 ms")
}

func TestFromASearchToTheCallOfAKernel(t *testing.T) {
	p := view(t, trainStep)
	p.open("timeline")
	p.Type("/FMHA_cutlassB")
	p.reads(".search", "300 matches")
	p.Type(kb.Enter)
	p.reads(".panel", "fmha_cutlassB_f32", "Grid", "Registers", "Issued by", "cudaLaunchKernel")
	first := p.Text(".panel dd")
	p.Click("button", "Next match")
	p.Await(fmt.Sprintf(`$(".panel dd").innerText > %q`, first))
	p.Click("button", "Previous match")
	p.reads(".panel dd", first)
	p.Click(".linked button", "cudaLaunchKernel")
	p.reads(".panel", "Caused", "fmha_cutlassB", "success")
}

func TestSpanStatisticsAgreeWithStats(t *testing.T) {
	p := view(t, trainStep)
	p.open(steady)
	span := p.settingsAfter(func() { p.Drag(p.Within(plot, 0.2, 0.3), p.Within(plot, 0.7, 0.3), browser.Shift) })
	want := stats(t, "--from", fmt.Sprintf("%.0fns", span["span-from"]), "--to", fmt.Sprintf("%.0fns", span["span-to"]), trainStep)
	p.reads(".panel", "14.0 ms", fmt.Sprintf("cudaLaunchKernel\n%d\n", calls(want)["cudaLaunchKernel"]))
	p.Hover(p.inRow("Ranges on GPU", 0.1))
	p.reads(".tooltip", "step", "range, on the GPU")
}

func TestRowsByKeyboard(t *testing.T) {
	p := view(t, trainStep)
	p.open(steady)
	p.Await(`($(".scroller [tabindex='0']").focus(), true)`)
	for _, step := range [][2]string{{kb.ArrowDown, "python train_step.py"}, {kb.ArrowDown, "NVIDIA"}, {kb.ArrowRight, "Ranges on GPU"}, {kb.ArrowDown, "Stream 7"}} {
		p.Type(step[0])
		p.reads(":focus", step[1])
	}
	p.Type(kb.Enter)
	p.reads(".panel", "kernel", "Stream")
	p.Type("?")
	p.reads("dialog", "Zoom")
}

func TestCrashIsMarked(t *testing.T) {
	p := view(t, trace(t, openCL(t, "waits"), "forever").path)
	p.open("summary")
	p.reads(".summary", "Killed by SIGALRM", "clFinish", "have no device times")
	p.open("timeline")
	p.Hover(p.inRow("waits", 0.9))
	p.reads(".tooltip", "clFinish", "never ended")
}

func TestCUDATourIsShown(t *testing.T) {
	p := view(t, play(t, nil).path)
	p.open("timeline")
	p.reads(".names", "NVIDIA", "Memory in use")
	p.Type("/MemoryAllocation" + kb.Enter)
	p.reads(".panel", "cudaMalloc", "cudaErrorMemoryAllocation (2)")
	p.open("timeline")
	p.Type("/cudaGraphLaunch" + kb.Enter)
	p.Await(`$$(".linked li").filter((e) => e.innerText.includes("in_graph")).length === 3`)
}
