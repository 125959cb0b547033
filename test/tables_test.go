package test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/gpuscope/gpuscope/internal/synth"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/internal/testkit/browser"
	"github.com/gpuscope/gpuscope/internal/words"
)

func TestFromTheSummaryToOneLaunch(t *testing.T) {
	p, top := view(t, trainStep), stats(t, trainStep).Kernels[0]
	p.open("summary")
	p.reads(".summary", "Finished in 8.71 s", "46,657 events", "The GPU mostly waits for the CPU", "NVIDIA H200", words.Duration(top.Total))
	p.Click("a", top.Name)
	p.reads(".tally", fmt.Sprint(top.Count, " events"))
	p.Click("[role=columnheader] button", "Duration")
	p.reads(bodyRows, words.Duration(top.Max))
	p.Click(bodyRows, "")
	p.reads(".panel", top.Name, words.Duration(top.Max))
}

func TestFiltersAndDownload(t *testing.T) {
	p := view(t, trainStep)
	p.open("launches")
	p.reads(".tally", "20,095 events, 38 names")
	p.Click(".more", "")
	p.reads("dialog", "sm80_xmma_gemm", "cublas")
	p.Type(kb.Escape)
	p.Await(`!$("dialog")`)
	p.Type("/fmha")
	p.reads(".tally", "600 events, 2 names")
	p.Click("button", "Every event")
	p.Await(`$("[aria-pressed=true]").innerText === "Every event"`)
	p.Settle()
	label := browser.Eval[string](p.Tab, `$(".histogram button").title`)
	p.Click(".histogram button", "")
	_, inBar, _ := strings.Cut(label, ": ")
	p.Await(fmt.Sprintf(`$(".tally").innerText === %q`, inBar))

	records, err := csv.NewReader(strings.NewReader(browser.Eval[string](p.Tab, `(await fetch($("a[download]").href)).text()`))).ReadAll()
	testkit.Check(t, err)
	testkit.Equal(t, "rows of the download", words.Counted(int64(len(records)-1), "event"), inBar)
}

func TestLongTableScrollsToItsEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "long.parquet")
	testkit.Check(t, synth.Write(path, 400_000))
	p := view(t, path)
	p.open("calls?flat&sort=duration&descending")
	p.Await(`($(".grid").focus(), true)`)
	p.Type(kb.End)
	p.Await(`$("[aria-selected=true]:not(.waiting)")?.ariaRowIndex === $(".grid").ariaRowCount && $(".grid").ariaRowCount > 190000`)
	p.Await(`location.hash.includes("at=")`)
}

func TestExportStandsAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.html")
	run(t, gpuscope, "export", "--to", "html", "-o", path, trainStep).expect(t, 0, "Wrote")
	run(t, gpuscope, "export", "--to", "html", "-o", path, trainStep).expect(t, 1, "--force")
	p := startBrowser(t)
	p.Go("file://" + path)
	p.reads("main", "46,657 events", "Where the GPU’s time went", "cudaLaunchKernel")
	p.reads("tbody tr", "fmha_cutlassB")
	p.Click("th button", "Count")
	p.reads("tbody tr", "3,900")

	testkit.Check(t, os.Remove(path))
	run(t, gpuscope, "export", "--to", "html", "-o", path, oddReports(t)["hostile"]).expect(t, 0)
	p.Go("file://" + path)
	p.reads("main", markup)
	testkit.Equal(t, "images", browser.Eval[int](p.Tab, `$$("img").length`), 0)
	testkit.Equal(t, "errors in the console", p.Problems(), nil)
}
