package report

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// groupDecoder turns a row group back into a batch, through parquet-go's page API.
type groupDecoder struct {
	batch  *Batch
	rowOps []int32
	// For the column at hand: the op that each earlier op has become, with which dictionary entry.
	lastSplit []split
}

type split struct{ entry, became int32 }

func (d *groupDecoder) decode(group parquet.RowGroup) error {
	if group.NumRows() < 1 || group.NumRows() > MaxGroupEvents {
		return fmt.Errorf("a row group claims %d rows", group.NumRows())
	}
	rows := int(group.NumRows())
	d.rowOps = resized(d.rowOps, rows)
	clear(d.rowOps)
	d.batch.Ops = append(d.batch.Ops[:0], Op{})

	for i := range opColumns {
		if err := d.decodeOpColumn(group, &opColumns[i]); err != nil {
			return err
		}
	}
	d.batch.Events = resized(d.batch.Events, rows)
	for row := range d.batch.Events {
		d.batch.Events[row] = nullEvent
		d.batch.Events[row].Op = int(d.rowOps[row])
	}
	for _, column := range eventColumns {
		if err := scatter(group, column.name, d.batch.Events, (*encoding.Values).Int64, column.set); err != nil {
			return err
		}
	}
	return scatter(group, valueColumn, d.batch.Events, (*encoding.Values).Double, func(e *Event, value float64) { e.Value = value })
}

// withPage passes on a column's only page, unless all of its rows are null.
func withPage(group parquet.RowGroup, name string, use func(parquet.Page)) error {
	leaf, found := group.Schema().Lookup(name)
	if !found {
		return fmt.Errorf("it has no column %s", name)
	}
	chunk := group.ColumnChunks()[leaf.ColumnIndex]
	if counted, ok := chunk.(*parquet.FileColumnChunk); ok && counted.NullCount() == group.NumRows() {
		return nil
	}
	pages := chunk.Pages()
	page, err := pages.ReadPage()
	if err == nil && page.NumRows() != group.NumRows() {
		err = fmt.Errorf("column %s has the wrong number of rows", name)
	}
	if err == nil {
		use(page)
		parquet.Release(page)
	}
	return errors.Join(err, pages.Close())
}

// scatter sets the events' field from the rows of a column that are not null.
func scatter[T any](group parquet.RowGroup, name string, events []Event, typed func(*encoding.Values) []T, set func(*Event, T)) error {
	return withPage(group, name, func(page parquet.Page) {
		data := page.Data()
		values := typed(&data)
		for row, level := range page.DefinitionLevels() {
			if level != 0 {
				set(&events[row], values[0])
				values = values[1:]
			}
		}
	})
}

func (d *groupDecoder) decodeOpColumn(group parquet.RowGroup, column *opColumn) error {
	return withPage(group, column.name, func(page parquet.Page) {
		cells := make([]cell, page.Dictionary().Len())
		for i := range cells {
			if value := page.Dictionary().Index(int32(i)); column.isText {
				cells[i].text = string(value.ByteArray())
			} else {
				cells[i].number = value.Int64()
			}
		}
		if len(cells) == 1 && page.NumNulls() == 0 {
			for i := range d.batch.Ops {
				column.set(&d.batch.Ops[i], cells[0])
			}
			return
		}
		data := page.Data()
		d.splitOps(column, cells, page.DefinitionLevels(), data.Int32())
	})
}

const nullEntry, noEntry = -1, -2

// splitOps refines the ops by one more column: rows that shared an op, and differ here, part ways.
// An op stays in place for the first value that it meets, so most columns add none.
func (d *groupDecoder) splitOps(column *opColumn, cells []cell, levels []byte, entries []int32) {
	d.lastSplit = resized(d.lastSplit, len(d.batch.Ops))
	for i := range d.lastSplit {
		d.lastSplit[i].entry = noEntry
	}
	splits := map[[2]int32]int32{}
	for row := 0; ; {
		if row, entries = followSplits(d.lastSplit, d.rowOps, levels, row, entries); row == len(d.rowOps) {
			return
		}
		op, entry, value := d.rowOps[row], int32(nullEntry), cell{}
		if levels[row] != 0 {
			entry, value = entries[0], cells[entries[0]]
		}
		became, known := splits[[2]int32{op, entry}]
		if !known {
			if became = op; d.lastSplit[op].entry != noEntry {
				became, d.batch.Ops = int32(len(d.batch.Ops)), append(d.batch.Ops, d.batch.Ops[op])
			}
			column.set(&d.batch.Ops[became], value)
			splits[[2]int32{op, entry}] = became
		}
		d.lastSplit[op] = split{entry, became}
	}
}

// followSplits moves rows on for as long as each has the entry that its op last had. Most of decoding's
// time goes here, and as a loop with no calls it stays in registers.
//
//go:noinline
func followSplits(last []split, rowOps []int32, levels []byte, row int, entries []int32) (int, []int32) {
	next := 0
	for levels = levels[:len(rowOps)]; row < len(rowOps); row++ {
		known, entry, taken := last[rowOps[row]], int32(nullEntry), 0
		if levels[row] != 0 {
			entry, taken = entries[next], 1
		}
		if known.entry != entry {
			break
		}
		rowOps[row], next = known.became, next+taken
	}
	return row, entries[next:]
}
