package decode

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/internal/capture/ticks"
	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/report"
)

// chunk writes records as an agent does.
type chunk struct {
	serial  uint64
	records []byte
	texts   uint16
}

func (c *chunk) add(record any) (spanID uint64) {
	offset := len(c.records)
	c.records, _ = binary.Append(c.records, binary.NativeEndian, record)
	binary.NativeEndian.PutUint16(c.records[offset+2:], uint16(binary.Size(record)/8))
	return c.serial<<16 | uint64(offset+spool.HeaderBytes)/8
}

func (c *chunk) head(kind uint8, name string) spool.Head {
	padded := append([]byte(name), make([]byte, 8-len(name)%8)...)
	c.records, _ = binary.Append(c.records, binary.NativeEndian, spool.Head{Type: spool.Text, Words: uint16(1 + len(padded)/8)})
	c.records = append(c.records, padded...)
	c.texts++
	return spool.Head{Type: kind, Domain: spool.DomainCUDA, Name: c.texts}
}

func newDecoder(state *State) *Decoder { return New(state, &ticks.Clock{Period: 1}, "") }

func (c *chunk) into(d *Decoder) {
	d.Chunk(&spool.ChunkHeader{Serial: c.serial, PID: 5, TID: 6}, c.records)
}

func finish(d *Decoder) []testkit.Row {
	d.Finish()
	rows := testkit.Rows(&d.Batch)
	slices.SortFunc(rows, func(a, b testkit.Row) int { return cmp.Compare(a.Start, b.Start) })
	return rows
}

func TestHalvesPairUpInAnyOrderAndAcrossCheckpoints(t *testing.T) {
	first, second, third := &chunk{serial: 1}, &chunk{serial: 2}, &chunk{serial: 3}
	launched := spool.ClockPair{Before: 30, After: 30, NS: 9030}
	long := first.add(spool.SpanRecord{Head: first.head(spool.Call, "cudaMalloc"), Start: 10})
	first.add(spool.SpanRecord{Head: first.head(spool.Call, "cudaFree"), Start: 20})
	first.add(spool.WorkRecord{Head: first.head(spool.Kernel, "_Z4tickPi"), Flags: spool.WorkExpected, Correlation: 1, TID: 6, Clock: launched})
	first.add(spool.WorkRecord{Head: first.head(spool.Kernel, "never"), Flags: spool.WorkExpected, Correlation: 2, TID: 6, Clock: spool.ClockPair{Before: 40}})
	second.add(spool.LateEndRecord{Head: spool.Head{Type: spool.LateEnd}, Span: long, End: 15, Result: 2})
	third.add(spool.WorkRecord{Head: third.head(spool.Kernel, "_Z4tickPi"), Flags: spool.WorkAnswers | spool.WorkHasDevice,
		Correlation: 1, TID: 6, Clock: launched, StartNS: 9050, EndNS: 9057, Stream: 7})

	const cuda = spool.DomainCUDA << 32
	want := []testkit.Row{
		{Op: report.Op{Kind: report.Call, Name: "cudaMalloc", Result: 2, Error: "cudaErrorMemoryAllocation"}, Start: 10, Duration: 5, Issued: report.Unknown},
		{Op: report.Op{Kind: report.Call, Name: "cudaFree", Unfinished: true}, Start: 20, Duration: report.Unknown, Issued: report.Unknown},
		{Op: report.Op{Kind: report.Kernel, Name: "never"}, Start: 40, Duration: report.Unknown, Issued: 40, Correlation: cuda | 2},
		{Op: report.Op{Kind: report.Kernel, Name: "tick", Detail: "_Z4tickPi", Device: "cuda:0", Stream: 7}, Start: 50, Duration: 7, Issued: 30, Correlation: cuda | 1},
	}
	for i := range want {
		want[i].Domain, want[i].Process, want[i].Thread = "cuda", 5, 6
	}
	testkit.Property(t, func(r *rapid.T) {
		decoder := newDecoder(new(State))
		for _, next := range rapid.Permutation([]*chunk{first, second, third}).Draw(r, "order") {
			next.into(decoder)
			if rapid.Bool().Draw(r, "checkpoint") {
				var saved bytes.Buffer
				var restored State
				testkit.Check(t, gob.NewEncoder(&saved).Encode(decoder.State))
				testkit.Check(t, gob.NewDecoder(&saved).Decode(&restored))
				decoder = newDecoder(&restored)
			}
		}
		testkit.Equal(r, "events", finish(decoder), want)
		testkit.Equal(r, "untimed and unaccounted", [2]int64{decoder.Untimed, decoder.Unaccounted()}, [2]int64{1, 0})
	})
}

func TestDeviceClockFollowsDriftAndNotJitter(t *testing.T) {
	c := new(chunk)
	for _, pair := range []spool.ClockPair{{Before: 100, After: 110, NS: 1000}, {Before: 150, After: 260, NS: 1100}, {Before: 320, After: 330, NS: 1200}} {
		c.add(spool.WorkRecord{Head: c.head(spool.Kernel, "tick"), Clock: pair, StartNS: pair.NS + 5, EndNS: pair.NS + 6})
	}
	decoder := newDecoder(new(State))
	c.into(decoder)
	var starts []int64
	for _, row := range finish(decoder) {
		starts = append(starts, row.Start)
	}
	testkit.Equal(t, "starts", starts, []int64{105, 205, 325})
}

func TestZeroTimesAfterAFaultAreUntimed(t *testing.T) {
	c := new(chunk)
	c.add(spool.WorkRecord{Head: c.head(spool.Kernel, "tick"), Clock: spool.ClockPair{Before: 8}})
	decoder := newDecoder(new(State))
	c.into(decoder)
	row := finish(decoder)[0]
	testkit.Equal(t, "start and duration", [2]int64{row.Start, row.Duration}, [2]int64{8, report.Unknown})
}

func TestScribbledChunkKeepsWhatCameBefore(t *testing.T) {
	testkit.Property(t, func(r *rapid.T) {
		c := new(chunk)
		c.add(spool.SpanRecord{Head: c.head(spool.Call, "good\xff"), Start: 1, End: 2})
		for range rapid.IntRange(1, 20).Draw(r, "records") {
			body := rapid.SliceOfN(rapid.Uint64(), 0, 16).Draw(r, "body")
			c.records, _ = binary.Append(c.records, binary.NativeEndian, spool.Head{Type: rapid.Uint8Max(spool.QuickCall+1).Draw(r, "type"),
				Domain: rapid.Uint8Max(4).Draw(r, "domain"), Words: uint16(len(body) + rapid.IntRange(0, 2).Draw(r, "more")), Name: rapid.Uint16Max(2).Draw(r, "name")})
			c.records, _ = binary.Append(c.records, binary.NativeEndian, body)
		}
		decoder := newDecoder(new(State))
		c.into(decoder)
		decoder.Finish()
		testkit.Equal(r, "first name", testkit.Rows(&decoder.Batch)[0].Name, "good\uFFFD")
	})
}

func TestOpenSpansAreBounded(t *testing.T) {
	decoder := newDecoder(new(State))
	const chunks, each = 20, 5000
	for serial := range uint64(chunks) {
		c := &chunk{serial: serial}
		head := c.head(spool.Range, "never popped")
		for range each {
			c.add(spool.SpanRecord{Head: head, Start: serial})
		}
		c.into(decoder)
		if len(decoder.Open) > maxOpenSpans {
			t.Fatalf("%d spans are held", len(decoder.Open))
		}
	}
	testkit.Equal(t, "events", len(finish(decoder)), chunks*each)
}

func TestResultsAreNamedByTheirAPI(t *testing.T) {
	for _, c := range []struct {
		domain, call string
		result       int32
		want         string
	}{
		{"cuda", "cudaMalloc", 2, "cudaErrorMemoryAllocation"},
		{"cuda", "cuMemAlloc", 2, "CUDA_ERROR_OUT_OF_MEMORY"},
		{"cuda", "cudaStreamQuery", 600, ""},
		{"cuda", "cudaFree", 123456, "error 123456"},
		{"opencl", "clFinish", -36, "CL_INVALID_COMMAND_QUEUE"},
	} {
		testkit.Equal(t, c.call, withResult(report.Op{Domain: c.domain, Name: c.call}, c.result).Error, c.want)
	}
}
