package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"errors"
	"slices"
	"strings"
)

// Place is a point in the source.
type Place struct {
	Function, File string
	Line           int
}

// maxUnpacked bounds the memory that one file's compressed DWARF may take.
const maxUnpacked = 256 << 20

// Describe returns the places of each address, innermost inlined function first. There is always one, and
// it may be blank. The debug file, if there is one, is consulted first.
func (o *Object) Describe(addresses []uint64, debugFile *Object) map[uint64][]Place {
	addresses = slices.Compact(slices.Sorted(slices.Values(addresses)))
	names, found := make([]string, len(addresses)), map[uint64][]Place{}
	// Whatever was found before any damage is kept.
	_ = Contain(func() error {
		if debugFile != nil {
			debugFile.nameFunctions(addresses, names)
		}
		o.nameFunctions(addresses, names)
		return cmp.Or(debugFile, o).readDWARF(addresses, found)
	})
	for i, address := range addresses {
		if len(found[address]) == 0 {
			found[address] = []Place{{}}
		}
		if outermost := &found[address][len(found[address])-1]; names[i] != "" && (outermost.Function == "" || strings.HasPrefix(outermost.Function, "_")) {
			outermost.Function = Demangle(names[i])
		}
	}
	return found
}

// HasDWARF reports whether the object describes its own source.
func (o *Object) HasDWARF() bool { return len(o.Bytes(o.Section(".debug_info"))) > 0 }

func (o *Object) dwarf() (data *dwarf.Data, err error) {
	var unpacked uint64
	section := func(name string) []byte {
		s := o.Section(".debug_" + name)
		if s == nil || s.Flags&elf.SHF_COMPRESSED == 0 || err != nil {
			return o.Bytes(s)
		}
		var content []byte
		if unpacked += s.Size; unpacked > maxUnpacked {
			err = errors.New("its debug information is too large")
		} else {
			content, err = s.Data()
		}
		return content
	}
	abbreviations, info, lines, ranges, texts := section("abbrev"), section("info"), section("line"), section("ranges"), section("str")
	if err != nil {
		return nil, err
	}
	if data, err = dwarf.New(abbreviations, nil, nil, info, lines, nil, ranges, texts); err != nil {
		return nil, err
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		content := section(name)
		err = errors.Join(err, data.AddSection(".debug_"+name, content))
	}
	return data, err
}

func (o *Object) readDWARF(addresses []uint64, found map[uint64][]Place) error {
	data, err := o.dwarf()
	if err != nil {
		return err
	}
	for entries := data.Reader(); ; {
		root, err := entries.Next()
		if root == nil {
			return err
		}
		u := unit{Data: data, root: root, found: found}
		if wanted := u.within(root, addresses); len(wanted) > 0 {
			u.describe(wanted)
		}
		entries.SkipChildren()
	}
}

type unit struct {
	*dwarf.Data
	root  *dwarf.Entry
	files []*dwarf.LineFile
	found map[uint64][]Place
}

// within picks the sorted addresses that an entry covers. Code that the linker dropped is left at 0.
func (u *unit) within(entry *dwarf.Entry, addresses []uint64) (inside []uint64) {
	spans, _ := u.Ranges(entry) // bad ones cover nothing
	for _, span := range spans {
		first, _ := slices.BinarySearch(addresses, span[0])
		if end, _ := slices.BinarySearch(addresses, span[1]); span[0] > 1 && first < end {
			inside = append(inside, addresses[first:end]...)
		}
	}
	slices.Sort(inside)
	return slices.Compact(inside)
}

func (u *unit) describe(addresses []uint64) {
	lines := map[uint64]Place{}
	if table, _ := u.LineReader(u.root); table != nil {
		lines, u.files = linesOf(table, addresses), table.Files()
	}
	scopes := u.scopes(addresses)
	for _, address := range addresses {
		place, chain := lines[address], scopes[address]
		var places []Place
		for _, scope := range slices.Backward(chain) {
			place.Function = u.name(scope)
			places, place = append(places, place), u.callSite(scope)
		}
		if len(chain) == 0 {
			places = []Place{place}
		}
		u.found[address] = places
	}
}

// linesOf walks the whole table, since LineReader.SeekPC takes its sequences to be in order.
func linesOf(table *dwarf.LineReader, addresses []uint64) map[uint64]Place {
	lines := map[uint64]Place{}
	var row, next dwarf.LineEntry
	dropped := false
	for row.EndSequence = true; table.Next(&next) == nil; row = next {
		if row.EndSequence {
			dropped = next.Address <= 1
			continue
		}
		at, _ := slices.BinarySearch(addresses, row.Address)
		for ; !dropped && row.File != nil && row.Line != 0 && at < len(addresses) && addresses[at] < next.Address; at++ {
			lines[addresses[at]] = Place{File: row.File.Name, Line: row.Line}
		}
	}
	return lines
}

// scopes gives each address its function, and then those inlined there, outermost first.
func (u *unit) scopes(addresses []uint64) map[uint64][]*dwarf.Entry {
	chains, entries := map[uint64][]*dwarf.Entry{}, u.Reader()
	entries.Seek(u.root.Offset)
	for depth := 0; ; {
		entry, _ := entries.Next()
		if entry == nil {
			return chains
		}
		switch entry.Tag {
		case 0:
			depth--
		case dwarf.TagSubprogram:
			for _, address := range u.within(entry, addresses) {
				chains[address] = []*dwarf.Entry{entry}
			}
		case dwarf.TagInlinedSubroutine:
			for _, address := range u.within(entry, addresses) {
				chains[address] = append(chains[address], entry)
			}
		}
		if entry.Children {
			depth++
		}
		if depth <= 0 {
			return chains
		}
	}
}

func (u *unit) callSite(inlined *dwarf.Entry) (site Place) {
	file, _ := inlined.Val(dwarf.AttrCallFile).(int64)
	if line, _ := inlined.Val(dwarf.AttrCallLine).(int64); line > 0 && uint64(file) < uint64(len(u.files)) && u.files[file] != nil {
		site = Place{File: u.files[file].Name, Line: int(line)}
	}
	return site
}

// name prefers the mangled name, which has the namespace and class, and follows links to the declaration.
func (u *unit) name(entry *dwarf.Entry) (plain string) {
	const deepest = 8
	entries := u.Reader()
	for hops := 0; entry != nil && hops < deepest; hops++ {
		if mangled, _ := entry.Val(dwarf.AttrLinkageName).(string); strings.HasPrefix(mangled, "_Z") || strings.HasPrefix(mangled, "_R") {
			return Demangle(mangled)
		}
		if name, ok := entry.Val(dwarf.AttrName).(string); ok && plain == "" {
			plain = name
		}
		origin, linked := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !linked {
			if origin, linked = entry.Val(dwarf.AttrSpecification).(dwarf.Offset); !linked {
				break
			}
		}
		entries.Seek(origin)
		entry, _ = entries.Next()
	}
	return plain
}
