// Package browser drives the viewer in headless Chromium, for tests, benchmarks and screenshots.
package browser

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"
)

const patience = 2 * time.Minute

// Tab is a browser with one tab. Its methods pass any error to the function that Start was given.
type Tab struct {
	ctx   context.Context
	check func(error)
	// Close ends the browser.
	Close func()

	lock     sync.Mutex
	problems []string
}

// Start launches a browser with a window of the given size. check must not return after an error.
func Start(check func(error), width, height int64, scale float64) *Tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", false), chromedp.WSURLReadTimeout(patience))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, endBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, endTab := chromedp.NewContext(allocator)
	t := &Tab{ctx: ctx, check: check, Close: func() { endTab(); endBrowser() }}
	check(chromedp.Do(ctx, chromedp.EmulateViewport(width, height, chromedp.EmulateScale(scale))))
	t.send("Network.disable", nil) // or the page would keep a copy of every response
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == "error") {
				t.lock.Lock()
				t.problems = append(t.problems, fmt.Sprintf("%s (%s:%d)", message.Text, message.URL, message.Line+1))
				t.lock.Unlock()
			}
		}
	}()
	return t
}

// Problems returns the console's errors since it was last called.
func (t *Tab) Problems() (problems []string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	problems, t.problems = t.problems, nil
	return problems
}

// Send issues a command of the DevTools protocol.
func Send[Result any](t *Tab, method string, parameters map[string]any) Result {
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	result, err := chromedp.Call(ctx, cdp.Command[map[string]any, Result]{Method: method}, parameters)
	if err != nil {
		t.check(fmt.Errorf("%s %v: %w", method, parameters, err))
	}
	return result
}

func (t *Tab) send(method string, parameters map[string]any) {
	Send[map[string]any](t, method, parameters)
}

// Eval returns the value of a JavaScript expression, awaited. It may use $ and $$ as the console does.
func Eval[Result any](t *Tab, expression string) Result {
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, chromedp.Evaluate[Result](
		`(async ($, $$) => (`+expression+`))((s) => document.querySelector(s), (s) => [...document.querySelectorAll(s)])`, chromedp.EvalAwaitPromise))
	if err != nil {
		t.check(fmt.Errorf("%s: %w", expression, err))
	}
	return result
}

// Await waits, frame by frame, until an expression is true.
func (t *Tab) Await(condition string) {
	if !Eval[bool](t, `(async () => { const end = Date.now() + 60000;
		while (!(`+condition+`)) { if (Date.now() > end) return false; await new Promise(requestAnimationFrame); } return true; })()`) {
		t.check(fmt.Errorf("never true: %s; the page says:\n%.1500s\n%v", condition, strings.Join(strings.Fields(t.Text("body")), " "), t.Problems()))
	}
}

// Settle waits until the page has nothing left to load or draw.
func (t *Tab) Settle() {
	const frames = `await new Promise(requestAnimationFrame), await new Promise(requestAnimationFrame)`
	t.Await(`(` + frames + `, $("#page > :not(noscript)") && !$("[aria-busy=true], progress"))`)
}

// Go loads an address, and waits for the page's load event.
func (t *Tab) Go(address string) {
	t.check(chromedp.Do(t.ctx, chromedp.Navigate("about:blank"), chromedp.Navigate(address)))
}

// Text returns what an element reads, or "" if there is none.
func (t *Tab) Text(selector string) string {
	return Eval[string](t, fmt.Sprintf("$(%q)?.innerText ?? ''", selector))
}

// SetDark tells the page which theme the system prefers.
func (t *Tab) SetDark(dark bool) {
	scheme := map[bool]string{false: "light", true: "dark"}[dark]
	t.send("Emulation.setEmulatedMedia", map[string]any{"features": []any{map[string]any{"name": "prefers-color-scheme", "value": scheme}}})
}

// Screenshot returns a PNG of the window.
func (t *Tab) Screenshot() []byte {
	picture, err := chromedp.Run(t.ctx, chromedp.CaptureScreenshot())
	t.check(err)
	return picture
}

// Renderers returns the ids of the processes that run pages.
func (t *Tab) Renderers() (ids []int) {
	all, err := chromedp.CallBrowser(t.ctx, systeminfo.GetProcessInfo, cdp.Empty{})
	t.check(err)
	for _, process := range all.ProcessInfo {
		if process.Type == "renderer" {
			ids = append(ids, int(process.ID))
		}
	}
	return ids
}

// Serve starts `gpuscope view`, and returns it with its address.
func Serve(gpuscope string, reports ...string) (*exec.Cmd, string, error) {
	server := exec.Command(gpuscope, append([]string{"view", "--no-browser"}, reports...)...)
	server.Stderr = new(strings.Builder)
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, "", err
	}
	address, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return nil, "", fmt.Errorf("gpuscope view: %w: %s", server.Wait(), server.Stderr)
	}
	return server, strings.TrimSpace(address), nil
}
