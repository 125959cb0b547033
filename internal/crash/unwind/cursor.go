package unwind

import (
	"bytes"
	"encoding/binary"
)

// cursor reads a table that lies at an address. Reading past its end panics, which Walk contains.
type cursor struct {
	bytes   []byte
	address uint64
}

func (c *cursor) take(count uint64) cursor {
	taken := cursor{c.bytes[:count:len(c.bytes)], c.address}
	c.bytes, c.address = c.bytes[count:], c.address+count
	return taken
}

func (c *cursor) unsigned(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.take(size).bytes)
	return binary.LittleEndian.Uint64(word[:])
}

func (c *cursor) signed(size uint64) int64 {
	return int64(c.unsigned(size)<<(64-8*size)) >> (64 - 8*size)
}

func (c *cursor) uleb() uint64 {
	value, size := binary.Uvarint(c.bytes)
	c.take(uint64(max(size, 1)))
	return value
}

func (c *cursor) sleb() int64 {
	before := len(c.bytes)
	value := c.uleb()
	spare := max(64-7*(before-len(c.bytes)), 0)
	return int64(value<<spare) >> spare
}

func (c *cursor) text() string {
	length := uint64(bytes.IndexByte(c.bytes, 0))
	return string(c.take(length + 1).bytes[:length])
}

// pointer reads one of the DW_EH_PE encodings that compilers use.
func (c *cursor) pointer(encoding byte) (value uint64) {
	const signed, fromHere = 0x08, 0x10
	here := c.address
	switch size := [8]uint64{8, 0, 2, 4, 8}[encoding&7]; {
	case size == 0 && encoding&signed != 0:
		value = uint64(c.sleb())
	case size == 0:
		value = c.uleb()
	case encoding&signed != 0:
		value = uint64(c.signed(size))
	default:
		value = c.unsigned(size)
	}
	if encoding&0x70 == fromHere {
		value += here
	}
	return value
}
