package report

import (
	"errors"

	"github.com/parquet-go/parquet-go/compress/zstd"
)

// Format is the version of the file that this package writes. It reads every version up to this one.
const Format = 1

// MaxGroupEvents is the most events that one row group holds.
const MaxGroupEvents = 1 << 18

// Keys of the footer's metadata, and names of sections.
const (
	formatKey    = "gpuscope.format"
	sectionsKey  = "gpuscope.sections"
	runSection   = "run"
	indexSection = "index"
)

// Why a file cannot be opened. Test for them with errors.Is.
var (
	ErrNotReport  = errors.New("not a gpuscope report")
	ErrUnfinished = errors.New("the report is cut short")
	ErrDamaged    = errors.New("the report is damaged")
	ErrNewer      = errors.New("the report is from a newer gpuscope")
)

var pageCodec = &zstd.Codec{Level: zstd.SpeedFastest}

// Group describes one row group, so that a reader can pick those that overlap a span of time.
type Group struct {
	Events   int   `json:"events"`
	Earliest int64 `json:"earliest_ns"` // start
	Latest   int64 `json:"latest_ns"`   // end
	// Kinds lists the kinds of event that it may hold.
	Kinds []Kind `json:"kinds"`

	Digest   Section `json:"digest"`
	Outlines Section `json:"outlines"`
}

// Section locates a part of the file that Parquet readers pass over.
type Section struct {
	Version int   `json:"version"`
	Offset  int64 `json:"offset"`
	Length  int64 `json:"length"`
}
