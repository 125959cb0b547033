package report

import (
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

// eventColumn is a column of integers that come from the event. All are delta-encoded.
type eventColumn struct {
	name string
	null int64 // what stands for null in memory
	get  func(*Event) int64
	set  func(*Event, int64)
}

const (
	startColumn = "start_ns"
	valueColumn = "value" // the only column of floats, and null unless the event is a Counter
)

var eventColumns = []eventColumn{
	{startColumn, Unknown, func(e *Event) int64 { return e.Start }, func(e *Event, v int64) { e.Start = v }},
	{"duration_ns", Unknown, func(e *Event) int64 { return e.Duration }, func(e *Event, v int64) { e.Duration = v }},
	{"issued_ns", Unknown, func(e *Event) int64 { return e.Issued }, func(e *Event, v int64) { e.Issued = v }},
	{"correlation", 0, func(e *Event) int64 { return int64(e.Correlation) }, func(e *Event, v int64) { e.Correlation = uint64(v) }},
	{"bytes", 0, func(e *Event) int64 { return int64(e.Bytes) }, func(e *Event, v int64) { e.Bytes = uint64(v) }},
	{"address", 0, func(e *Event) int64 { return int64(e.Address) }, func(e *Event, v int64) { e.Address = uint64(v) }},
}

// nullEvent has every event column null.
var nullEvent = Event{Start: Unknown, Duration: Unknown, Issued: Unknown}

// absorb makes each field of e non-null if the other event's is.
func (e *Event) absorb(other *Event) {
	e.Start, e.Duration, e.Issued = max(e.Start, other.Start), max(e.Duration, other.Duration), max(e.Issued, other.Issued)
	e.Correlation, e.Bytes, e.Address = e.Correlation|other.Correlation, e.Bytes|other.Bytes, e.Address|other.Address
}

func resized[T any](slice []T, length int) []T {
	if cap(slice) < length {
		return make([]T, length, length+length/8)
	}
	return slice[:length]
}

func (c *opColumn) physicalType() format.Type {
	if c.isText {
		return format.ByteArray
	}
	return format.Int64
}

func schema() []format.SchemaElement {
	elements := []format.SchemaElement{{Name: "event", NumChildren: thrift.New(int32(len(eventColumns) + 1 + len(opColumns)))}}
	leaf := func(name string, physical format.Type) {
		element := format.SchemaElement{Name: name, Type: thrift.New(physical), RepetitionType: thrift.New(format.Optional)}
		if physical == format.ByteArray {
			element.ConvertedType = thrift.New(deprecated.UTF8)
			element.LogicalType.Value = &format.StringType{}
		}
		elements = append(elements, element)
	}
	for _, column := range eventColumns {
		leaf(column.name, format.Int64)
	}
	leaf(valueColumn, format.Double)
	for _, column := range opColumns {
		leaf(column.name, column.physicalType())
	}
	return elements
}
