package timeline

import (
	"sync"

	"github.com/gpuscope/gpuscope/report"
)

// arena hands out blocks from large slabs that later views use again. A view at middle scales makes megabytes
// of them, and fresh memory costs more than filling it.
type arena struct {
	lock  sync.Mutex
	slabs []*slab
	used  int // of the last
}

type slab [8192]report.Block

var slabs = sync.Pool{New: func() any { return new(slab) }}

func (a *arena) take(count int) []report.Block {
	if count > len(slab{}) {
		return make([]report.Block, 0, count)
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	if len(a.slabs) == 0 || a.used+count > len(slab{}) {
		a.slabs, a.used = append(a.slabs, slabs.Get().(*slab)), 0
	}
	a.used += count
	return a.slabs[len(a.slabs)-1][a.used-count : a.used-count : a.used]
}

func (a *arena) free() {
	for _, s := range a.slabs {
		slabs.Put(s)
	}
}
