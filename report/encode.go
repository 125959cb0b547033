package report

// Row groups are assembled here from parquet-go's encoders, and not by its Writer, for two reasons. Its
// Writer keeps the footer in memory, so a killed recording could not be finished. And it takes each cell
// as a boxed value, while here a column that does not vary within a group costs nothing for each row.

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

var (
	compact     = new(thrift.CompactProtocol)
	levelsCodec = &rle.Encoding{BitWidth: 1}
)

// groupEncoder turns events into one row group, with one page for each column.
type groupEncoder struct {
	body  []byte
	group format.RowGroup
	err   error

	offset  int64 // of body in the file
	order   []int32
	runs    []opRun
	values  []int64
	levels  []byte
	indexes []int32

	page, scratch, compressed []byte
}

// opRun is neighbouring rows that share an op.
type opRun struct{ op, rows int32 }

// encode fills body and group for a row group that will lie at the offset, and returns its span.
func (e *groupEncoder) encode(offset int64, ops []Op, events []Event) (Group, error) {
	rows := len(events)
	e.offset, e.body, e.err = offset, e.body[:0], nil
	e.group = format.RowGroup{NumRows: int64(rows), FileOffset: offset}
	e.order = sortedOrder(e.order, ops, events)
	e.runs, e.levels, e.indexes = e.runs[:0], resized(e.levels, rows), resized(e.indexes, rows)
	e.values = resized(e.values, rows)

	var packedDigest, packedOutlines []byte
	var digesting sync.WaitGroup
	digesting.Go(func() {
		summary, fine := digest(ops, events, e.order)
		packedDigest = pack(nil, func(c *codec) { c.digest(&summary) })
		packedOutlines = pack(nil, func(c *codec) { c.outlines(&fine, &summary) })
	})

	span, used := Group{Events: rows, Earliest: math.MaxInt64, Latest: math.MinInt64}, nullEvent
	for row, index := range e.order {
		event := &events[index]
		if row == 0 || e.runs[len(e.runs)-1].op != int32(event.Op) {
			e.runs = append(e.runs, opRun{op: int32(event.Op)})
		}
		e.runs[len(e.runs)-1].rows++
		used.absorb(event)
		span.Earliest, span.Latest = min(span.Earliest, event.Start), max(span.Latest, event.End())
	}
	for i := range ops {
		if !slices.Contains(span.Kinds, ops[i].Kind) {
			span.Kinds = append(span.Kinds, ops[i].Kind)
		}
	}

	for _, column := range eventColumns {
		if column.get(&used) == column.null {
			e.encodeNulls(column.name, format.Int64)
		} else {
			e.encodeEventColumn(&column, events)
		}
	}
	if slices.Contains(span.Kinds, Counter) {
		e.encodeCounters(ops, events)
	} else {
		e.encodeNulls(valueColumn, format.Double)
	}
	for column := range opColumns {
		e.encodeOpColumn(&opColumns[column], ops)
	}
	e.group.TotalCompressedSize = int64(len(e.body))
	digesting.Wait()
	span.Digest, span.Outlines = e.appendSection(packedDigest), e.appendSection(packedOutlines)
	return span, e.err
}

func (e *groupEncoder) appendSection(content []byte) Section {
	section := Section{1, e.offset + int64(len(e.body)), int64(len(content))}
	e.body = append(e.body, content...)
	return section
}

func (e *groupEncoder) encodeNulls(name string, physical format.Type) {
	meta := e.beginColumn(name, physical, 0)
	e.beginDataPage(0)
	e.endDataPage(meta, format.Plain)
}

func (e *groupEncoder) encodeEventColumn(column *eventColumn, events []Event) {
	values, levels := e.values[:0], e.levels
	for row, index := range e.order {
		levels[row] = 0
		if value := column.get(&events[index]); value != column.null {
			levels[row] = 1
			values = append(values, value)
		}
	}
	meta := e.beginColumn(column.name, format.Int64, len(values))
	if column.name == startColumn { // lets other tools skip row groups by time
		meta.Statistics.MinValue, meta.Statistics.MaxValue = plain.Int64(slices.Min(values)), plain.Int64(slices.Max(values))
	}
	e.beginDataPage(len(values))
	e.page = append(e.page, e.check(parquet.DeltaBinaryPacked.EncodeInt64(e.scratch, values))...)
	e.endDataPage(meta, format.DeltaBinaryPacked)
}

func (e *groupEncoder) encodeCounters(ops []Op, events []Event) {
	var values []float64
	for row, index := range e.order {
		e.levels[row] = 0
		if ops[events[index].Op].Kind == Counter {
			e.levels[row] = 1
			values = append(values, events[index].Value)
		}
	}
	meta := e.beginColumn(valueColumn, format.Double, len(values))
	e.beginDataPage(len(values))
	e.page = append(e.page, e.check(parquet.Plain.EncodeDouble(e.scratch, values))...)
	e.endDataPage(meta, format.Plain)
}

// buildDictionary returns the distinct values of a column, plainly encoded, and each op's index or -1.
func buildDictionary(column *opColumn, ops []Op) (dictionary []byte, size int, opIndexes []int32) {
	known := map[cell]int32{}
	opIndexes = make([]int32, len(ops))
	for i := range ops {
		value := column.get(&ops[i])
		if !value.present {
			opIndexes[i] = -1
			continue
		}
		index, seen := known[value]
		if !seen {
			index = int32(len(known))
			known[value] = index
			if column.isText {
				dictionary = plain.AppendByteArrayString(dictionary, value.text)
			} else {
				dictionary = plain.AppendInt64(dictionary, value.number)
			}
		}
		opIndexes[i] = index
	}
	return dictionary, len(known), opIndexes
}

func (e *groupEncoder) encodeOpColumn(column *opColumn, ops []Op) {
	dictionary, size, opIndexes := buildDictionary(column, ops)
	present := len(e.levels)
	switch {
	case size == 0:
		present = 0
	case size > 1 || slices.Contains(opIndexes, -1):
		present = e.spreadRuns(opIndexes, size > 1)
	}

	if present == 0 {
		e.encodeNulls(column.name, column.physicalType())
		return
	}
	meta := e.beginColumn(column.name, column.physicalType(), present)
	meta.DictionaryPageOffset = e.offset + int64(len(e.body))
	meta.Encoding = append(meta.Encoding, format.Plain)
	e.appendPage(meta, dictionary, format.PageHeader{Type: format.DictionaryPage,
		DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(size), Encoding: format.Plain})})
	e.beginDataPage(present)
	if size == 1 {
		e.page = appendRun(append(e.page, 1), present, 0) // the 1 is the width of an index, in bits
	} else {
		e.page = append(e.page, e.check(parquet.RLEDictionary.EncodeInt32(e.scratch, e.indexes[:present]))...)
	}
	e.endDataPage(meta, format.RLEDictionary)
}

// spreadRuns fills levels, and indexes if asked, from each op's index or -1. It returns the rows not null.
func (e *groupEncoder) spreadRuns(opIndexes []int32, withIndexes bool) (present int) {
	row := 0
	for _, run := range e.runs {
		index, rows := opIndexes[run.op], int(run.rows)
		level := byte(uint32(^index) >> 31) // a branch here would be mispredicted often
		e.levels[row], e.indexes[present] = level, index
		if rows > 1 {
			repeatFirst(e.levels[row : row+rows])
			if withIndexes && level != 0 {
				repeatFirst(e.indexes[present : present+rows])
			}
		}
		row, present = row+rows, present+rows*int(level)
	}
	return present
}

func repeatFirst[T any](values []T) {
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}

// appendRun adds one run of Parquet's run-length encoding, for a width of up to 8 bits.
func appendRun(page []byte, count int, value byte) []byte {
	return append(binary.AppendUvarint(page, uint64(count)<<1), value)
}

func (e *groupEncoder) beginColumn(name string, physical format.Type, present int) *format.ColumnMetaData {
	e.group.Columns = append(e.group.Columns, format.ColumnChunk{MetaData: format.ColumnMetaData{
		Type: physical, PathInSchema: []string{name}, Codec: format.Zstd, Encoding: []format.Encoding{format.RLE},
		NumValues: e.group.NumRows, Statistics: format.Statistics{NullCount: e.group.NumRows - int64(present)},
	}})
	return &e.group.Columns[len(e.group.Columns)-1].MetaData
}

// beginDataPage starts the page with the levels, which say what rows are null.
func (e *groupEncoder) beginDataPage(present int) {
	var levels []byte
	if present == 0 || present == len(e.levels) {
		levels = appendRun(e.scratch[:0], len(e.levels), byte(min(present, 1)))
	} else {
		levels = e.check(levelsCodec.EncodeLevels(e.scratch, e.levels))
	}
	e.page = append(binary.LittleEndian.AppendUint32(e.page[:0], uint32(len(levels))), levels...)
}

func (e *groupEncoder) endDataPage(meta *format.ColumnMetaData, encoding format.Encoding) {
	meta.DataPageOffset = e.offset + int64(len(e.body))
	meta.Encoding = append(meta.Encoding, encoding)
	e.appendPage(meta, e.page, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(meta.NumValues), Encoding: encoding, Statistics: meta.Statistics,
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})})
	e.group.TotalByteSize += meta.TotalUncompressedSize
}

func (e *groupEncoder) appendPage(meta *format.ColumnMetaData, content []byte, header format.PageHeader) {
	var err error
	if e.compressed, err = pageCodec.Encode(e.compressed, content); err != nil {
		e.err = err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(content)), int32(len(e.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(e.compressed))
	encoded, err := thrift.Marshal(compact, &header)
	if err != nil {
		e.err = err
	}
	e.body = append(append(e.body, encoded...), e.compressed...)
	meta.TotalUncompressedSize += int64(len(encoded) + len(content))
	meta.TotalCompressedSize += int64(len(encoded) + len(e.compressed))
}

// check notes an encoder's error, and keeps its buffer for the next one.
func (e *groupEncoder) check(encoded []byte, err error) []byte {
	if err != nil {
		e.err = err
	}
	e.scratch = encoded[:0]
	return encoded
}
