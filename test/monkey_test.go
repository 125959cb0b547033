package test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/internal/testkit/browser"
)

var monkeySeed = flag.Uint64("monkey", 1, "the seed of the monkey test")

type key struct {
	code, meaning string
	virtualCode   int64
}

// keyboard is a full-size US one, with the numpad both locked and not.
func keyboard() (keys []key) {
	for letter := 'A'; letter <= 'Z'; letter++ {
		keys = append(keys, key{"Key" + string(letter), strings.ToLower(string(letter)), int64(letter)})
	}
	for digit, unlocked := range strings.Fields("Insert End ArrowDown PageDown ArrowLeft Clear ArrowRight Home ArrowUp PageUp") {
		name := fmt.Sprint(digit)
		keys = append(keys, key{"Digit" + name, name, int64(48 + digit)}, key{"Numpad" + name, name, int64(96 + digit)}, key{"Numpad" + name, unlocked, 0})
	}
	for number := range int64(12) {
		keys = append(keys, key{fmt.Sprint("F", number+1), fmt.Sprint("F", number+1), 112 + number})
	}
	for _, named := range []key{{"Backspace", "", 8}, {"Tab", "", 9}, {"Enter", "", 13}, {"Pause", "", 19}, {"CapsLock", "", 20}, {"Escape", "", 27}, {"PageUp", "", 33},
		{"PageDown", "", 34}, {"End", "", 35}, {"Home", "", 36}, {"ArrowLeft", "", 37}, {"ArrowUp", "", 38}, {"ArrowRight", "", 39}, {"ArrowDown", "", 40},
		{"PrintScreen", "", 44}, {"Insert", "", 45}, {"Delete", "", 46}, {"ContextMenu", "", 93}, {"NumLock", "", 144}, {"ScrollLock", "", 145}} {
		keys = append(keys, key{named.code, named.code, named.virtualCode})
	}
	return append(keys, []key{{"Space", " ", 32}, {"Semicolon", ";", 186}, {"Equal", "=", 187}, {"Comma", ",", 188}, {"Minus", "-", 189}, {"Period", ".", 190},
		{"Slash", "/", 191}, {"Slash", "?", 191}, {"Backquote", "`", 192}, {"BracketLeft", "[", 219}, {"Backslash", `\`, 220}, {"BracketRight", "]", 221}, {"Quote", "'", 222},
		{"NumpadMultiply", "*", 106}, {"NumpadAdd", "+", 107}, {"NumpadSubtract", "-", 109}, {"NumpadDecimal", ".", 110}, {"NumpadDivide", "/", 111}, {"NumpadEnter", "Enter", 13},
		{"ShiftLeft", "Shift", 16}, {"ControlRight", "Control", 17}, {"AltLeft", "Alt", 18}, {"MetaLeft", "Meta", 91}, {"Quote", "Dead", 0}, {"", "Unidentified", 0}}...)
}

// controls lists what can be clicked. Of a kind that repeats, such as rows, three are enough.
const controls = `Object.values(Object.groupBy($$("a:not([download]), button:enabled, summary, input, canvas, [role=row], [role=treeitem]"),
	(e) => e.closest("[role=rowgroup], .histogram, .names, tbody, .linked") ? e.tagName + e.className + e.role : Math.random())).flatMap((alike) => alike.slice(0, 3))`

type monkey struct {
	*page
	random *rand.Rand
	home   string
}

// comeBack undoes what would keep the next action from its target: a dialog, typing, or another page.
func (m *monkey) comeBack(rebuild bool) {
	m.expectNoFailure()
	moved := browser.Eval[bool](m.Tab, fmt.Sprintf(`($$("dialog").forEach((d) => d.close()), $("input:focus")?.blur(),
		(%t ? location.hash !== "#" + %q : !location.hash.startsWith("#" + %[2]q.split("?")[0])) &&
		await new Promise((done) => { addEventListener("hashchange", () => done(true), {once: true}); location.hash = %[2]q; }))`, rebuild, m.home))
	if moved {
		m.Settle()
	}
}

func (m *monkey) point() browser.Point {
	return browser.Point{X: 1280 * m.random.Float64(), Y: 100 + 700*m.random.Float64()}
}

func (m *monkey) fidget() {
	modifiers := []int{0, 0, browser.Shift, browser.Control}[m.random.IntN(4)]
	switch m.random.IntN(4) {
	case 0:
		m.ClickAt(m.point())
	case 1:
		m.Drag(m.point(), m.point(), modifiers&browser.Shift)
	case 2:
		m.Wheel(m.point(), m.random.NormFloat64()*100, m.random.NormFloat64()*400, modifiers&browser.Shift)
	default:
		m.Hover(m.point())
	}
}

func (m *monkey) rampage(home string) {
	m.home = home
	m.open(home)
	keys := keyboard()
	m.random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	for _, key := range keys {
		m.Press(key.code, key.meaning, key.virtualCode, []int{0, 0, 0, browser.Shift}[m.random.IntN(4)])
		if m.random.IntN(4) == 0 {
			m.fidget()
		}
		m.comeBack(false)
	}
	m.open(home)
	count := browser.Eval[int](m.Tab, controls+".length")
	testkit.Equal(m.t, "there are controls on "+home, count > 12, true)
	for _, control := range m.random.Perm(count) {
		element := fmt.Sprintf("((e) => (e.scrollIntoView({block: 'nearest'}), e))(%s[%d] ?? $('#theme'))", controls, control)
		m.ClickAt(m.Within(element, 0.5, 0.5))
		m.Settle()
		m.comeBack(true)
	}
}

func TestMonkey(t *testing.T) {
	m := monkey{page: view(t, trainStep), random: rand.New(rand.NewPCG(*monkeySeed, 0))}
	browser.Send[struct{}](m.Tab, "Page.setDownloadBehavior", map[string]any{"behavior": "deny"})
	for _, home := range []string{"summary", steady + "&event=30000", steady + "&span-from=8205000000&span-to=8215000000", "launches", "calls?flat",
		"transfers?flat&name=memset", "ranges"} {
		m.rampage(home)
	}
	m.serve(under(t, "debug", crasher(t, "g++"), "thread").path, recorded+"scatter.parquet")
	m.rampage("crash")
}
