package report

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// File is what a Writer writes to. *os.File is one.
type File interface {
	io.ReaderAt
	io.WriterAt
	Truncate(size int64) error
}

// runRoom is the space that is kept in hand for the run's facts.
const runRoom = 64 << 10

// Writer writes a report one row group at a time. If its process dies, Resume carries on from the last
// whole group. It keeps space in hand for the footer, so that it can finish on a full disk.
type Writer struct {
	file     File
	end      int64 // of the last whole frame
	reserved int64 // the size of the file
	groups   []writtenGroup
	notes    int64 // their total size, which the footer repeats
	encoder  groupEncoder
	frame    []byte
}

// NewWriter starts a report in an empty file. The run need only hold what is known so far. It and the
// source, which says where the events come from, are what Resume returns.
func NewWriter(file File, run Run, source string) (*Writer, error) {
	note, err := json.Marshal(opening{Format, run, source})
	if err != nil {
		return nil, err
	}
	w := &Writer{file: file}
	return w, w.append(appendFrame([]byte(parquetMagic), nil, note), len(note))
}

// Resumed is a report that has been opened for more writing.
type Resumed struct {
	*Writer
	Run    Run    // as given to NewWriter
	Source string // likewise
}

// Resume opens a report, finished or not, after its last whole row group. It does not change the file.
func Resume(file File, size int64) (*Resumed, error) {
	first, end, err := readOpening(file, size)
	if err != nil {
		return nil, err
	}
	w := &Writer{file: file, end: end, reserved: size}
	for {
		note, end, whole := readFrame(file, w.end, size)
		written, valid := parseGroupNote(note, w.end)
		if !whole || !valid {
			return &Resumed{w, first.Run, first.Source}, nil
		}
		w.groups, w.end, w.notes = append(w.groups, written), end, w.notes+written.noteSize
	}
}

func readOpening(file io.ReaderAt, size int64) (first opening, end int64, err error) {
	var start [len(parquetMagic + frameMagic)]byte
	if _, err := file.ReadAt(start[:], 0); err != nil || string(start[:]) != parquetMagic+frameMagic {
		return first, 0, ErrNotReport
	}
	note, end, whole := readFrame(file, int64(len(parquetMagic)), size)
	if !whole || json.Unmarshal(note, &first) != nil {
		return first, 0, fmt.Errorf("%w: its beginning is cut or altered", ErrDamaged)
	}
	if first.Format > Format {
		return first, 0, fmt.Errorf("%w (format %d; this one reads up to %d)", ErrNewer, first.Format, Format)
	}
	return first, end, nil
}

// Groups describes the row groups written so far.
func (w *Writer) Groups() []Group {
	groups := make([]Group, len(w.groups))
	for i, written := range w.groups {
		groups[i] = written.Group
	}
	return groups
}

// Count returns the number of row groups written so far.
func (w *Writer) Count() int { return len(w.groups) }

// Rewind discards all but the first row groups.
func (w *Writer) Rewind(keep int) {
	for len(w.groups) > keep {
		last := w.groups[len(w.groups)-1]
		w.groups, w.end, w.notes = w.groups[:len(w.groups)-1], last.start, w.notes-last.noteSize
	}
}

// Write adds the batch as a row group, or as several if it is large. Batches of about 100,000 events
// suit readers best. If it fails, none of the batch is added, and the writer is still usable.
func (w *Writer) Write(batch *Batch) error {
	before := len(w.groups)
	for events := range slices.Chunk(batch.Events, MaxGroupEvents) {
		if err := w.writeGroup(batch.Ops, events); err != nil {
			w.Rewind(before)
			return err
		}
	}
	return nil
}

func (w *Writer) writeGroup(ops []Op, events []Event) error {
	start := w.end
	group, err := w.encoder.encode(start+frameHeaderSize, ops, events)
	if err != nil {
		return err
	}
	metadata, err := thrift.Marshal(compact, &w.encoder.group)
	if err != nil {
		return err
	}
	note, err := groupNote(group, metadata)
	if err != nil {
		return err
	}
	w.frame = appendFrame(w.frame[:0], w.encoder.body, note)
	if err := w.append(w.frame, len(note)); err != nil {
		return err
	}
	w.groups = append(w.groups, writtenGroup{group, metadata, start, int64(len(note))})
	return nil
}

func (w *Writer) append(frame []byte, noteSize int) error {
	notes := w.notes + int64(noteSize)
	if needed := w.end + int64(len(frame)) + notes + notes/8 + runRoom; needed > w.reserved {
		if _, err := w.file.WriteAt(make([]byte, needed-w.reserved), w.reserved); err != nil {
			return err
		}
		w.reserved = needed
	}
	if _, err := w.file.WriteAt(frame, w.end); err != nil {
		return err
	}
	w.end, w.notes = w.end+int64(len(frame)), notes
	return nil
}

// Finish writes the run's facts and the footer. It does not close the file.
func (w *Writer) Finish(run Run) error {
	var tail []byte
	sections := map[string]Section{}
	for _, part := range []struct {
		name    string
		content any
	}{{runSection, run}, {indexSection, w.Groups()}} {
		encoded, err := json.Marshal(part.content)
		if err != nil {
			return err
		}
		sections[part.name] = Section{1, w.end + int64(len(tail)), int64(len(encoded))}
		tail = append(tail, encoded...)
	}
	footer, err := w.footer(sections)
	if err != nil {
		return err
	}
	tail = append(binary.LittleEndian.AppendUint32(append(tail, footer...), uint32(len(footer))), parquetMagic...)
	if _, err := w.file.WriteAt(tail, w.end); err != nil {
		return err
	}
	w.reserved = w.end + int64(len(tail))
	return w.file.Truncate(w.reserved)
}

func (w *Writer) footer(sections map[string]Section) ([]byte, error) {
	table, err := json.Marshal(sections)
	if err != nil {
		return nil, err
	}
	footer := format.FileMetaData{
		Version: 2, Schema: schema(), CreatedBy: "gpuscope", RowGroups: make([]format.RowGroup, len(w.groups)),
		KeyValueMetadata: []format.KeyValue{{Key: formatKey, Value: strconv.Itoa(Format)}, {Key: sectionsKey, Value: string(table)}},
	}
	for range footer.Schema[1:] {
		footer.ColumnOrders = append(footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	for i, written := range w.groups {
		if err := thrift.Unmarshal(compact, written.metadata, &footer.RowGroups[i]); err != nil {
			return nil, err
		}
		footer.RowGroups[i].Ordinal = int16(i)
		footer.NumRows += footer.RowGroups[i].NumRows
	}
	return thrift.Marshal(compact, &footer)
}
