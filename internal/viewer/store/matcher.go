package store

import "strings"

const maxRememberedNames = 1 << 14

// Matcher finds a text in names, whatever their case. It is for one goroutine.
type Matcher struct {
	lower string
	known map[string]bool
}

// NewMatcher ignores the space around the text. With no text, everything matches.
func NewMatcher(text string) *Matcher {
	return &Matcher{strings.ToLower(strings.TrimSpace(text)), map[string]bool{}}
}

// Matches reports whether an event's name, or the name of its error, has the text.
func (m *Matcher) Matches(name, failure string) bool {
	return m.lower == "" || m.has(name) || failure != "" && m.has(failure)
}

func (m *Matcher) has(name string) bool {
	found, known := m.known[name]
	if !known {
		if len(m.known) >= maxRememberedNames {
			clear(m.known)
		}
		found = strings.Contains(strings.ToLower(name), m.lower)
		m.known[name] = found
	}
	return found
}
