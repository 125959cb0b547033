package report

import (
	"errors"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go"
)

// groupDecoder turns a row group back into a batch, through parquet-go's page API.
type groupDecoder struct {
	batch   Batch
	vectors eventVectors
	rowOps  []int32
	// For the column at hand: the op that each earlier op has become, with which dictionary entry.
	lastSplit []split
}

type split struct{ entry, became int32 }

func (d *groupDecoder) decode(group parquet.RowGroup) error {
	if group.NumRows() < 1 || group.NumRows() > MaxGroupEvents {
		return fmt.Errorf("a row group claims %d rows", group.NumRows())
	}
	rows := int(group.NumRows())
	d.vectors.resize(rows)
	d.rowOps = resized(d.rowOps, rows)
	clear(d.rowOps)
	d.batch.Ops = append(d.batch.Ops[:0], Op{})

	for i, column := range eventColumns {
		err := withPage(group, column.name, func(page parquet.Page) { expand(d.vectors[i], page, column.null) })
		if err != nil {
			return err
		}
	}
	for i := range opColumns {
		if err := d.decodeOpColumn(group, &opColumns[i]); err != nil {
			return err
		}
	}
	d.batch.Events = resized(d.batch.Events, rows)
	for row := range d.batch.Events {
		d.batch.Events[row].Op = int(d.rowOps[row])
		d.vectors.get(row, &d.batch.Events[row])
	}
	return nil
}

// withPage passes on a column's only page, or nil if all of its rows are null.
func withPage(group parquet.RowGroup, name string, use func(parquet.Page)) error {
	leaf, found := group.Schema().Lookup(name)
	if !found {
		return fmt.Errorf("it has no column %s", name)
	}
	chunk := group.ColumnChunks()[leaf.ColumnIndex]
	if counted, ok := chunk.(*parquet.FileColumnChunk); ok && counted.NullCount() == group.NumRows() {
		use(nil)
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

// expand copies a page's values to their rows.
func expand(vector []int64, page parquet.Page, null int64) {
	if page == nil {
		for row := range vector {
			vector[row] = null
		}
		return
	}
	var values []int64
	if data := page.Data(); page.Type().Kind() == parquet.Double {
		for _, value := range data.Double() {
			values = append(values, int64(math.Float64bits(value)))
		}
	} else {
		values = data.Int64()
	}
	if len(values) == len(vector) {
		copy(vector, values)
		return
	}
	next := 0
	for row, level := range page.DefinitionLevels() {
		vector[row] = null
		if level != 0 {
			vector[row] = values[next]
			next++
		}
	}
}

func (d *groupDecoder) decodeOpColumn(group parquet.RowGroup, column *opColumn) error {
	return withPage(group, column.name, func(page parquet.Page) {
		if page == nil {
			return
		}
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

// splitOps refines the ops by one more column: rows that shared an op, and differ here, part ways.
// An op stays in place for the first value that it meets, so most columns add none.
func (d *groupDecoder) splitOps(column *opColumn, cells []cell, levels []byte, entries []int32) {
	const null, unmet = -1, -2
	d.lastSplit = resized(d.lastSplit, len(d.batch.Ops))
	for i := range d.lastSplit {
		d.lastSplit[i].entry = unmet
	}
	splits := map[[2]int32]int32{}
	next := 0
	for row, op := range d.rowOps {
		entry := int32(null)
		if levels[row] != 0 {
			entry = entries[next]
			next++
		}
		last := &d.lastSplit[op]
		if last.entry != entry {
			became, known := splits[[2]int32{op, entry}]
			if !known {
				became = op
				if last.entry != unmet {
					became = int32(len(d.batch.Ops))
					d.batch.Ops = append(d.batch.Ops, d.batch.Ops[op])
				}
				var value cell
				if entry != null {
					value = cells[entry]
				}
				column.set(&d.batch.Ops[became], value)
				splits[[2]int32{op, entry}] = became
			}
			last.entry, last.became = entry, became
		}
		d.rowOps[row] = last.became
	}
}
