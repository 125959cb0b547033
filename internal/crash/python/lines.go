package python

// Each function returns how many lines an instruction is past its function's first.

// linesBefore310 reads pairs of a length in bytes and a change of line (CPython 3.10's lnotab_notes.txt).
func linesBefore310(table []byte, offset int) (lines int) {
	const noLine = -128
	for ; len(table) >= 2 && offset >= 0; table = table[2:] {
		if change := int(int8(table[1])); change != noLine {
			lines += change
		}
		offset -= int(table[0])
	}
	return lines
}

// linesBefore reads the location table of 3.11 and later (CPython's InternalDocs/code_objects.md). Only the
// first byte of an entry has its top bit set.
func linesBefore(table []byte, instruction int) (lines int) {
	for at, head := range table {
		if head&0x80 == 0 {
			continue
		}
		if instruction < 0 {
			break
		}
		switch form := int(head >> 3 & 15); form {
		case 11, 12:
			lines += form - 10
		case 13, 14:
			lines += signedNumber(table[at+1:])
		}
		instruction -= int(head&7) + 1
	}
	return lines
}

// signedNumber reads six bits to a byte, with the sign in the lowest.
func signedNumber(encoded []byte) int {
	number := 0
	for i, part := range encoded {
		if number |= int(part&63) << (6 * i); part&64 == 0 {
			break
		}
	}
	if number&1 != 0 {
		return -(number >> 1)
	}
	return number >> 1
}
