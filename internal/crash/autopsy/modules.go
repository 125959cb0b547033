package autopsy

import (
	"bytes"
	"cmp"
	"debug/elf"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/gpuscope/gpuscope/internal/crash/symbols"
	"github.com/gpuscope/gpuscope/report"
)

type module struct {
	report.Module
	start, end uint64
	object     *symbols.Object // nil if the file is gone, or is no longer the one that ran
	bias       uint64
}

func (m *module) isLibc() bool {
	return m != nil && (strings.HasPrefix(m.Name, "libc.so") || strings.HasPrefix(m.Name, "libdl.so"))
}

// symbol returns the address of one, or 0.
func (m *module) symbol(name string) uint64 {
	if m != nil && m.object != nil {
		if address, _, found := m.object.Lookup(name); found {
			return m.bias + address
		}
	}
	return 0
}

func (c *Case) moduleAt(address uint64) *module {
	if at := sort.Search(len(c.modules), func(i int) bool { return c.modules[i].end > address }); at < len(c.modules) && c.modules[at].start <= address {
		return c.modules[at]
	}
	return nil
}

// ObjectAt is for the unwinder.
func (c *Case) ObjectAt(address uint64) (*symbols.Object, uint64) {
	if m := c.moduleAt(address); m != nil {
		return m.object, m.bias
	}
	return nil, 0
}

// findModules takes each run of mappings of one file that has code in it.
func (c *Case) findModules() {
	const largestVDSO = 1 << 20
	for i, first := range c.Mappings {
		if first.Start == c.AuxiliaryValue(auxVDSO) {
			object, _ := symbols.Parse(c.Read(first.Start, int(min(first.End-first.Start, largestVDSO)))) // without it, its frames have no names
			c.addModule(&module{Module: report.Module{Name: "linux-vdso.so.1"}, start: first.Start, end: first.End, object: object})
		}
		if !path.IsAbs(first.Path) || c.moduleAt(first.Start) != nil || first.Offset != 0 {
			continue
		}
		m, hasCode := &module{start: first.Start, end: first.End}, first.Executable
		for _, next := range c.Mappings[i+1:] {
			if next.Path != first.Path && next.Path != "" || next.Path != "" && next.Start > m.end && next.Offset == 0 {
				break
			}
			if next.Path != "" {
				m.end, hasCode = next.End, hasCode || next.Executable
			}
		}
		if hasCode {
			m.Path = strings.TrimSuffix(first.Path, Deleted)
			m.Name, m.object = path.Base(m.Path), c.openObject(first)
			c.addModule(m)
		}
	}
}

// openObject holds a core's file to the first page of its mapping, which has the headers and the build id.
func (c *Case) openObject(first Mapping) *symbols.Object {
	path := first.Path
	if c.Locate != nil {
		path = c.Locate(first)
	}
	object, err := symbols.Open(path)
	if err != nil {
		return nil
	}
	if object.Path = first.Path; c.Locate != nil {
		return object
	}
	loaded := c.Read(first.Start, pageBytes/4)
	if !first.Writable && !bytes.HasPrefix(object.Slice(0, pageBytes), loaded) {
		object.Close()
		return nil
	}
	return object
}

var fileVersion = regexp.MustCompile(`\.so\.([0-9][0-9.]*)$|-([0-9]+\.[0-9.]+)\.so$`)

func (c *Case) addModule(m *module) {
	m.Base, m.Size = report.HexOf(m.start), m.end-m.start
	if version := fileVersion.FindStringSubmatch(m.Path); version != nil {
		m.Version = version[1] + version[2]
	}
	if m.object != nil {
		m.bias, m.BuildID = m.start-m.object.Base(), m.object.BuildID()
		if names := m.object.Dynamic(elf.DT_SONAME); len(names) > 0 {
			m.Name = names[0]
		}
	}
	c.modules = append(c.modules, m)
}

// loadOrder follows the loader's own list. A module that is not on it comes last.
func (c *Case) loadOrder() []*module {
	const mapInDebug, dynamicInMap, nextInMap, most = 8, 16, 24, 10000
	places := map[*module]int{}
	link := c.pointer(c.loader.symbol("_r_debug") + mapInDebug)
	for place := -most; link != 0 && place < 0; place++ {
		places[c.moduleAt(c.pointer(link+dynamicInMap))], link = place, c.pointer(link+nextInMap)
	}
	return slices.SortedStableFunc(slices.Values(c.modules), func(a, b *module) int { return cmp.Compare(places[a], places[b]) })
}

// neededBy leads from a library's first user up to a module that nothing needs.
func (c *Case) neededBy(library *module) (chain []string) {
	for _, user := range slices.Backward(c.ordered[:max(slices.Index(c.ordered, library), 0)]) {
		needs := func(m *module) bool {
			return m.object != nil && slices.Contains(m.object.Dynamic(elf.DT_NEEDED), library.Name)
		}
		if first := slices.IndexFunc(c.ordered, needs); first >= 0 && c.ordered[first] == user {
			chain, library = append(chain, user.Name), user
		}
	}
	return chain
}
