package browser

import (
	"fmt"

	"github.com/chromedp/chromedp/kb"
)

// Modifier keys, as the protocol numbers them.
const (
	Control = 2
	Shift   = 8
)

// Point is a place in the window, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Within returns the point at fractions of the width and height of the element that an expression gives.
func (t *Tab) Within(element string, across, down float64) Point {
	t.Await(element)
	return Eval[Point](t, fmt.Sprintf("((box) => ({x: box.x + box.width * %g, y: box.y + box.height * %g}))((%s).getBoundingClientRect())", across, down, element))
}

func (t *Tab) mouse(kind string, at Point, buttons, modifiers int) {
	button := "left"
	if kind == "mouseMoved" && buttons == 0 {
		button = "none"
	}
	t.send("Input.dispatchMouseEvent", map[string]any{"type": kind, "x": at.X, "y": at.Y, "button": button, "buttons": buttons, "clickCount": 1, "modifiers": modifiers})
}

// Hover moves the mouse.
func (t *Tab) Hover(at Point) { t.mouse("mouseMoved", at, 0, 0) }

// ClickAt clicks at a point.
func (t *Tab) ClickAt(at Point) { t.Drag(at, at, 0) }

// Click clicks the first element of a selector whose text or label has the given words.
func (t *Tab) Click(selector, words string) {
	t.ClickAt(t.Within(fmt.Sprintf("$$(%q).find((e) => (e.innerText + e.ariaLabel).includes(%q))", selector, words), 0.5, 0.5))
}

// Drag moves the mouse with its button down.
func (t *Tab) Drag(from, to Point, modifiers int) {
	t.Hover(from)
	t.mouse("mousePressed", from, 1, modifiers)
	if from != to {
		t.mouse("mouseMoved", Point{(from.X + to.X) / 2, (from.Y + to.Y) / 2}, 1, modifiers)
		t.mouse("mouseMoved", to, 1, modifiers)
	}
	t.mouse("mouseReleased", to, 0, modifiers)
}

// Wheel turns the wheel over a point.
func (t *Tab) Wheel(at Point, across, along float64, modifiers int) {
	t.send("Input.dispatchMouseEvent", map[string]any{"type": "mouseWheel", "x": at.X, "y": at.Y, "deltaX": across, "deltaY": along, "modifiers": modifiers})
}

// Pinch moves two fingers from one distance apart to another.
func (t *Tab) Pinch(at Point, from, to float64) {
	fingers := func(apart float64) []Point { return []Point{{at.X - apart/2, at.Y}, {at.X + apart/2, at.Y}} }
	t.send("Input.dispatchTouchEvent", map[string]any{"type": "touchStart", "touchPoints": fingers(from)})
	t.send("Input.dispatchTouchEvent", map[string]any{"type": "touchMove", "touchPoints": fingers(to)})
	t.send("Input.dispatchTouchEvent", map[string]any{"type": "touchEnd", "touchPoints": []Point{}})
}

// Type presses the keys for a text, which may hold chromedp's kb constants.
// chromedp's own way would type a letter even when the page takes its key for a shortcut.
func (t *Tab) Type(text string) {
	for _, letter := range text {
		key := kb.Keys[letter]
		t.Press(key.Code, key.Key, key.Windows, 0)
	}
}

// Press presses and releases one key, given by its place and its meaning.
func (t *Tab) Press(code, key string, virtualCode int64, modifiers int) {
	event := map[string]any{"type": "keyDown", "code": code, "key": key, "windowsVirtualKeyCode": virtualCode, "modifiers": modifiers}
	if len(key) == 1 && modifiers&Control == 0 {
		event["text"] = key
	} else if key == "Enter" {
		event["text"] = "\r"
	}
	t.send("Input.dispatchKeyEvent", event)
	event["type"] = "keyUp"
	t.send("Input.dispatchKeyEvent", event)
}
