package report

// Until the footer is written, a report is a series of frames, from which the footer can be rebuilt.
// Parquet readers go by offsets and never see the frames around the row groups.
//
//	"GSF1" | body length | note length | CRC-32 of body and note | body | note
//
// The first frame has no body, and its note is an opening. In the others the body is a row group with
// its digest and outlines, and the note is its Group as one line of JSON, then its Parquet metadata.

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
)

const (
	parquetMagic    = "PAR1"
	frameMagic      = "GSF1"
	frameHeaderSize = 16
	maxFrameSize    = 1 << 30
)

// opening is the note of the first frame.
type opening struct {
	Format int    `json:"format"`
	Run    Run    `json:"run"`
	Source string `json:"source,omitempty"`
}

func appendFrame(frame, body, note []byte) []byte {
	frame = append(frame, frameMagic...)
	frame = binary.LittleEndian.AppendUint32(frame, uint32(len(body)))
	frame = binary.LittleEndian.AppendUint32(frame, uint32(len(note)))
	frame = binary.LittleEndian.AppendUint32(frame, crc32.Update(crc32.ChecksumIEEE(body), crc32.IEEETable, note))
	return append(append(frame, body...), note...)
}

// readFrame returns the note of the frame at the offset, and where the frame ends, if it is whole.
func readFrame(file io.ReaderAt, offset, fileSize int64) (note []byte, end int64, whole bool) {
	var header [frameHeaderSize]byte
	if _, err := file.ReadAt(header[:], offset); err != nil || string(header[:4]) != frameMagic {
		return nil, 0, false
	}
	bodySize, noteSize := int64(binary.LittleEndian.Uint32(header[4:])), int64(binary.LittleEndian.Uint32(header[8:]))
	end = offset + frameHeaderSize + bodySize + noteSize
	if end > fileSize || end-offset > maxFrameSize {
		return nil, 0, false
	}
	content := make([]byte, bodySize+noteSize)
	if _, err := file.ReadAt(content, offset+frameHeaderSize); err != nil ||
		crc32.ChecksumIEEE(content) != binary.LittleEndian.Uint32(header[12:]) {
		return nil, 0, false
	}
	return append([]byte(nil), content[bodySize:]...), end, true
}

// writtenGroup is a row group in the file.
type writtenGroup struct {
	Group
	metadata []byte
	start    int64 // of its frame
	noteSize int64
}

func groupNote(group Group, metadata []byte) ([]byte, error) {
	line, err := json.Marshal(group)
	return append(append(line, '\n'), metadata...), err
}

func parseGroupNote(note []byte, start int64) (written writtenGroup, valid bool) {
	line, metadata, found := bytes.Cut(note, []byte{'\n'})
	written = writtenGroup{metadata: metadata, start: start, noteSize: int64(len(note))}
	return written, found && json.Unmarshal(line, &written.Group) == nil
}
