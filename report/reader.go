package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
)

// Reader reads a finished report. It is safe for concurrent use.
type Reader struct {
	Run    Run
	Groups []Group

	file    *os.File
	parquet *parquet.File
	labels  labelSet
}

// Open opens a report. It reads the footer and the run's facts, and no events.
func Open(path string) (*Reader, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: it is not a regular file", ErrNotReport)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file, labels: labelSet{known: map[string]*Label{}}}
	if err := r.readFooter(info.Size()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// containDamage turns the ways in which a damaged file upsets the Parquet library into one error.
func containDamage(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	if err := read(); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return nil
}

func (r *Reader) readFooter(size int64) error {
	if _, _, err := readOpening(r.file, size); err != nil {
		return err
	}
	var ending [len(parquetMagic)]byte
	if _, err := r.file.ReadAt(ending[:], size-int64(len(ending))); err != nil {
		return err
	}
	if string(ending[:]) != parquetMagic {
		return ErrUnfinished
	}
	return containDamage(func() (err error) {
		r.parquet, err = parquet.OpenFile(r.file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		if err := errors.Join(r.readSection(runSection, &r.Run), r.readSection(indexSection, &r.Groups)); err != nil {
			return err
		}
		if len(r.Groups) != len(r.parquet.RowGroups()) {
			return errors.New("its index does not match its row groups")
		}
		return nil
	})
}

func (r *Reader) readSection(name string, into any) error {
	table, _ := r.parquet.Lookup(sectionsKey)
	var sections map[string]Section
	if err := json.Unmarshal([]byte(table), &sections); err != nil {
		return err
	}
	return json.NewDecoder(io.NewSectionReader(r.file, sections[name].Offset, sections[name].Length)).Decode(into)
}

// Events returns the number of events in the report.
func (r *Reader) Events() int64 { return r.parquet.NumRows() }

// Read yields the row groups with the given indexes into Groups, in that order. Each batch is valid
// until the next. After an error it yields nothing more.
func (r *Reader) Read(groups []int) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		var batch Batch
		for _, group := range groups {
			if err := r.ReadGroup(group, &batch); err != nil {
				yield(nil, err)
				return
			}
			if !yield(&batch, nil) {
				return
			}
		}
	}
}

var decoders = sync.Pool{New: func() any { return new(groupDecoder) }}

// ReadGroup replaces the batch's content with one row group, in the file's order.
func (r *Reader) ReadGroup(group int, batch *Batch) error {
	decoder := decoders.Get().(*groupDecoder)
	defer func() { decoder.batch = nil; decoders.Put(decoder) }()
	decoder.batch = batch
	return containDamage(func() error { return decoder.decode(r.parquet.RowGroups()[group]) })
}

// Digest reads a row group's digest.
func (r *Reader) Digest(group int) (*Digest, error) {
	digest := new(Digest)
	return digest, r.unpack(r.Groups[group].Digest, func(c *codec) { c.digest(digest) })
}

// Outlines reads the fine outline of each lane in a row group's digest.
func (r *Reader) Outlines(group int, digest *Digest) (outlines [][]Block, err error) {
	err = r.unpack(r.Groups[group].Outlines, func(c *codec) { c.outlines(&outlines, digest) })
	return outlines, err
}

func (r *Reader) unpack(section Section, walk func(*codec)) error {
	return containDamage(func() error {
		if section.Length < 1 || section.Length > r.parquet.Size() {
			return errBadDigest
		}
		packed := make([]byte, section.Length)
		if _, err := r.file.ReadAt(packed, section.Offset); err != nil {
			return err
		}
		return unpack(packed, &r.labels, walk)
	})
}

// GroupsWith returns the indexes of the row groups that may hold events of the kind.
func (r *Reader) GroupsWith(kind Kind) []int {
	var groups []int
	for i, group := range r.Groups {
		if slices.Contains(group.Kinds, kind) {
			groups = append(groups, i)
		}
	}
	return groups
}

// All yields every row group, as Read does.
func (r *Reader) All() iter.Seq2[*Batch, error] {
	groups := make([]int, len(r.Groups))
	for i := range groups {
		groups[i] = i
	}
	return r.Read(groups)
}
