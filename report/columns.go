package report

import (
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// cell is the value of one op in one column. Its zero is null.
type cell struct {
	text    string
	number  int64
	present bool
}

// opColumn is a column whose value comes from the op. All are dictionary-encoded.
type opColumn struct {
	name   string
	isText bool
	get    func(*Op) cell
	set    func(*Op, cell)
}

func textColumn[T ~string](name string, field func(*Op) *T) opColumn {
	return opColumn{name, true,
		func(op *Op) cell { return cell{text: string(*field(op)), present: *field(op) != ""} },
		func(op *Op, c cell) { *field(op) = T(c.text) }}
}

func numberColumn[T uint32 | uint64](name string, field func(*Op) *T) opColumn {
	return opColumn{name, false,
		func(op *Op) cell { return cell{number: int64(*field(op)), present: *field(op) != 0} },
		func(op *Op, c cell) { *field(op) = T(c.number) }}
}

var opColumns = []opColumn{
	textColumn("kind", func(op *Op) *Kind { return &op.Kind }),
	textColumn("domain", func(op *Op) *string { return &op.Domain }),
	textColumn("name", func(op *Op) *string { return &op.Name }),
	textColumn("detail", func(op *Op) *string { return &op.Detail }),
	textColumn("host", func(op *Op) *string { return &op.Host }),
	numberColumn("pid", func(op *Op) *uint32 { return &op.Process }),
	numberColumn("tid", func(op *Op) *uint32 { return &op.Thread }),
	textColumn("device", func(op *Op) *string { return &op.Device }),
	numberColumn("stream", func(op *Op) *uint32 { return &op.Stream }),
	numberColumn("graph", func(op *Op) *uint32 { return &op.Graph }),
	{"result", false,
		func(op *Op) cell {
			return cell{number: int64(op.Result), present: op.Result != 0 || op.Kind == Call && !op.Unfinished}
		},
		func(op *Op, c cell) { op.Result = int32(c.number) }},
	textColumn("error", func(op *Op) *string { return &op.Error }),
	{"state", true,
		func(op *Op) cell {
			if op.Unfinished {
				return cell{text: "unfinished", present: true}
			}
			return cell{}
		},
		func(op *Op, c cell) { op.Unfinished = c.text == "unfinished" }},
	numberColumn("grid_x", func(op *Op) *uint64 { return &op.Grid[0] }),
	numberColumn("grid_y", func(op *Op) *uint64 { return &op.Grid[1] }),
	numberColumn("grid_z", func(op *Op) *uint64 { return &op.Grid[2] }),
	numberColumn("block_x", func(op *Op) *uint32 { return &op.Block[0] }),
	numberColumn("block_y", func(op *Op) *uint32 { return &op.Block[1] }),
	numberColumn("block_z", func(op *Op) *uint32 { return &op.Block[2] }),
	numberColumn("registers", func(op *Op) *uint32 { return &op.Registers }),
	numberColumn("shared_bytes", func(op *Op) *uint32 { return &op.SharedBytes }),
	numberColumn("stack", func(op *Op) *uint32 { return &op.Stack }),
}

// The columns whose value comes from the event. They lead the schema, in this order.
const (
	startColumn = iota
	durationColumn
	issuedColumn
	correlationColumn
	bytesColumn
	addressColumn
	valueColumn
	eventColumnCount
)

// eventColumns gives each one's name, and the number that stands for null in memory.
var eventColumns = [eventColumnCount]struct {
	name string
	null int64
}{
	{"start_ns", Unknown}, {"duration_ns", Unknown}, {"issued_ns", Unknown},
	{"correlation", 0}, {"bytes", 0}, {"address", 0}, {"value", Unknown},
}

// eventVectors holds events column by column.
type eventVectors [eventColumnCount][]int64

func (v *eventVectors) resize(rows int) {
	for i := range v {
		v[i] = resized(v[i], rows)
	}
}

func (v *eventVectors) put(row int, e *Event, isCounter bool) {
	v[startColumn][row] = e.Start
	v[durationColumn][row] = e.Duration
	v[issuedColumn][row] = e.Issued
	v[correlationColumn][row] = int64(e.Correlation)
	v[bytesColumn][row] = int64(e.Bytes)
	v[addressColumn][row] = int64(e.Address)
	v[valueColumn][row] = Unknown
	if isCounter {
		// Adding 0 turns -0, which has the bits of Unknown, into 0.
		v[valueColumn][row] = int64(math.Float64bits(e.Value + 0))
	}
}

func (v *eventVectors) get(row int, e *Event) {
	e.Start = v[startColumn][row]
	e.Duration = v[durationColumn][row]
	e.Issued = v[issuedColumn][row]
	e.Correlation = uint64(v[correlationColumn][row])
	e.Bytes = uint64(v[bytesColumn][row])
	e.Address = uint64(v[addressColumn][row])
	e.Value = 0
	if bits := v[valueColumn][row]; bits != Unknown {
		e.Value = math.Float64frombits(uint64(bits))
	}
}

func resized[T any](slice []T, length int) []T {
	if cap(slice) < length {
		return make([]T, length, length+length/8)
	}
	return slice[:length]
}

func eventColumnType(column int) format.Type {
	if column == valueColumn {
		return format.Double
	}
	return format.Int64
}

func (c *opColumn) physicalType() format.Type {
	if c.isText {
		return format.ByteArray
	}
	return format.Int64
}

func schema() []format.SchemaElement {
	elements := []format.SchemaElement{{Name: "event", NumChildren: thrift.New(int32(eventColumnCount + len(opColumns)))}}
	leaf := func(name string, physical format.Type) {
		element := format.SchemaElement{Name: name, Type: thrift.New(physical), RepetitionType: thrift.New(format.Optional)}
		if physical == format.ByteArray {
			element.ConvertedType = thrift.New(deprecated.UTF8)
			element.LogicalType.Value = &format.StringType{}
		}
		elements = append(elements, element)
	}
	for i, column := range eventColumns {
		leaf(column.name, eventColumnType(i))
	}
	for _, column := range opColumns {
		leaf(column.name, column.physicalType())
	}
	return elements
}
