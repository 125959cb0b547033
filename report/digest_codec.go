package report

// A digest and the fine outlines are each one Zstandard frame of varints. One set of functions both writes
// and reads them, so the order of the fields below is the format.

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const maxDigestBytes = 256 << 20

// With these options, neither constructor can fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxDigestBytes))
		return decoder
	})
)

var errBadDigest = errors.New("a digest makes no sense")

type codec struct {
	reading bool
	bytes   []byte
	bad     bool
	labels  *labelSet
}

// labelSet keeps one copy of each label. The groups of a long run repeat the same few hundred.
type labelSet struct {
	lock  sync.Mutex
	known map[string]*Label // by their encoding
}

func pack(to []byte, walk func(*codec)) []byte {
	var c codec
	walk(&c)
	return packer().EncodeAll(c.bytes, to)
}

func unpack(packed []byte, labels *labelSet, walk func(*codec)) (err error) {
	c := codec{reading: true, labels: labels}
	if c.bytes, err = unpacker().DecodeAll(packed, nil); err != nil {
		return err
	}
	if walk(&c); c.bad {
		return errBadDigest
	}
	return nil
}

// number stores a value as its difference from a base, which both sides know.
func number[T ~int | ~int32 | ~int64 | ~uint8 | ~uint32](c *codec, value *T, base int64) {
	if !c.reading {
		c.bytes = binary.AppendVarint(c.bytes, int64(*value)-base)
	} else if difference, size := binary.Varint(c.bytes); size > 0 {
		*value, c.bytes = T(base+difference), c.bytes[size:]
	} else {
		c.bad = true
	}
}

// length is refused if the bytes that are left could not hold that many items.
func (c *codec) length(length int) int {
	if number(c, &length, 0); c.reading && uint(length) > uint(len(c.bytes)) {
		c.bad = true
		return 0
	}
	return length
}

func text[T ~string](c *codec, value *T) {
	if length := c.length(len(*value)); c.reading {
		*value, c.bytes = T(c.bytes[:length]), c.bytes[length:]
	} else {
		c.bytes = append(c.bytes, *value...)
	}
}

// A float's bytes are reversed, as a round number has its zeros at the low end.
func (c *codec) float(value *float64) {
	reversed := int64(bits.ReverseBytes64(math.Float64bits(*value)))
	number(c, &reversed, 0)
	*value = math.Float64frombits(bits.ReverseBytes64(uint64(reversed)))
}

func list[T any](c *codec, items *[]T, walk func(*T)) {
	if length := c.length(len(*items)); c.reading {
		*items = make([]T, length)
	}
	for i := range *items {
		walk(&(*items)[i])
	}
}

func (c *codec) label(label *Label) {
	text(c, &label.Kind)
	for _, field := range []*string{&label.Domain, &label.Name, &label.Error, &label.Detail} {
		text(c, field)
	}
	unfinished := 0
	if label.Unfinished {
		unfinished = 1
	}
	number(c, &unfinished, 0)
	label.Unfinished = unfinished != 0
	number(c, &label.Thread, 0)
}

// sharedLabel stores a label as a text of its own, so that one seen before need not be taken apart.
func (c *codec) sharedLabel(label **Label) {
	if !c.reading {
		var inner codec
		inner.label(*label)
		text(c, new(string(inner.bytes)))
		return
	}
	length := c.length(0)
	inner := codec{reading: true, bytes: c.bytes[:length]}
	c.bytes = c.bytes[length:]
	c.labels.lock.Lock()
	defer c.labels.lock.Unlock()
	if *label = c.labels.known[string(inner.bytes)]; *label == nil {
		encoding := string(inner.bytes)
		*label = new(Label)
		if inner.label(*label); !inner.bad {
			c.labels.known[encoding] = *label
		}
		c.bad = c.bad || inner.bad
	}
}

func (c *codec) digest(d *Digest) {
	list(c, &d.Lanes, func(lane *Lane) {
		text(c, &lane.Class)
		text(c, &lane.Host)
		text(c, &lane.Device)
		text(c, &lane.Name)
		number(c, &lane.Process, 0)
		number(c, &lane.Thread, 0)
		number(c, &lane.Stream, 0)
	})
	list(c, &d.Totals, func(total *Total) {
		c.sharedLabel(&total.Label)
		number(c, &total.Lane, 0)
		for _, field := range []*int64{&total.Count, &total.Timed, &total.Duration, &total.Longest, &total.Bytes} {
			number(c, field, 0)
		}
		c.bad = c.bad || uint(total.Lane) >= uint(len(d.Lanes))
	})
	c.outlines(&d.Outlines, d)
}

func (c *codec) outlines(outlines *[][]Block, d *Digest) {
	lane := 0
	list(c, outlines, func(blocks *[]Block) {
		if c.bad = c.bad || lane >= len(d.Lanes); c.bad {
			return
		}
		class, previous := d.Lanes[lane].Class, new(Block)
		list(c, blocks, func(block *Block) {
			c.block(block, previous, class)
			c.bad, previous = c.bad || uint(block.Name) >= uint(len(d.Totals)), block
		})
		lane++
	})
	c.bad = c.bad || lane != len(d.Lanes)
}

func (c *codec) block(b, previous *Block, class Class) {
	number(c, &b.Start, previous.Start)
	number(c, &b.End, b.Start)
	number(c, &b.Count, 0)
	number(c, &b.Row, previous.Row)
	number(c, &b.Name, 0)
	number(c, &b.Flags, 0)
	number(c, &b.Busy, b.End-b.Start)
	if b.Count == 1 {
		number(c, &b.rank, b.Busy)
	} else {
		number(c, &b.rank, 0)
	}
	switch class {
	case Work:
		number(c, &b.FirstIssued, b.Start)
		number(c, &b.LastIssued, b.FirstIssued)
		return
	case Memory, Readings:
		c.float(&b.Value)
		c.float(&b.Peak)
	}
	b.FirstIssued, b.LastIssued = Unknown, Unknown
}
