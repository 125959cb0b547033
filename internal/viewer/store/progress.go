package store

import "time"

const updatePeriod = 150 * time.Millisecond

// Pace spaces out the partial results of a scan. The first is due at once.
type Pace struct{ next time.Time }

// Due reports whether it is time for another.
func (p *Pace) Due() bool {
	now := time.Now()
	if now.Before(p.next) {
		return false
	}
	p.next = now.Add(updatePeriod)
	return true
}
