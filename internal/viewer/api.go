package viewer

// These routes serve the embedded page only, and change with it.

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/internal/viewer/tables"
	"github.com/gpuscope/gpuscope/internal/viewer/timeline"
	"github.com/gpuscope/gpuscope/report"
)

const (
	maxPixels   = 16384
	maxViewRows = 400
	maxPageRows = 1000
)

type source struct {
	report.Run
	Path   string `json:"path"`
	Offset int64  `json:"offset_ns"`
	Events int64  `json:"events"`
}

func sources(s *store.Store) []source {
	all := make([]source, len(s.Sources))
	for i, one := range s.Sources {
		all[i] = source{one.Run, one.Path, one.Offset, one.Events()}
		all[i].Processes, all[i].Incidents = nil, nil // the rows and the explanation say what the page needs of them
		all[i].Command, all[i].Notices = append([]string{}, one.Run.Command...), append([]report.Notice{}, one.Run.Notices...)
	}
	return all
}

func (s *Server) run(x *exchange) error {
	return x.send(map[string]any{"sources": sources(s.store), "start_ns": s.store.Start, "end_ns": s.store.End, "rows": s.timeline.Rows})
}

func explain(reports *store.Store) (*diagnose.Explanation, error) {
	explanation := diagnose.New()
	digests := make([][]*report.Digest, len(reports.Sources))
	for _, group := range reports.Groups {
		digests[group.Source] = append(digests[group.Source], group.Digest)
	}
	for i, source := range reports.Sources {
		if err := explanation.AddDigested(source.Reader, digests[i]); err != nil {
			return nil, err
		}
	}
	return explanation, nil
}

func (s *Server) explanation(x *exchange) error {
	explanation, err := s.explain()
	if err != nil {
		return err
	}
	return x.send(explanation)
}

func (s *Server) summary(x *exchange) error {
	return s.summariser.Summarise(x.ctx, sender[*tables.Summary](x))
}

var itemRooms = sync.Pool{New: func() any { return new([]timeline.Item) }}

// view answers with the length of some JSON as 8 bytes, the JSON padded to a multiple of 8, and the items.
func (s *Server) view(x *exchange) error {
	request := timeline.Request{From: x.number("from", -farthest, farthest), Pixels: int(x.number("pixels", 1, maxPixels)), Thorough: x.query.Has("thorough")}
	request.To = x.number("to", request.From+1, farthest)
	for row := range strings.SplitSeq(x.query.Get("rows"), ",") {
		request.Rows = append(request.Rows, int(x.parse("each of rows", row, 0, int64(len(s.timeline.Rows)-1))))
	}
	if len(request.Rows) > maxViewRows {
		x.invalid = fmt.Errorf("a view has at most %d rows", maxViewRows)
	}
	if x.invalid != nil {
		return x.invalid
	}
	room := itemRooms.Get().(*[]timeline.Item)
	defer itemRooms.Put(room)
	request.Room = *room
	view, err := s.timeline.View(x.ctx, request)
	if err != nil {
		return err
	}
	*room = view.Items
	head, err := json.Marshal(view)
	if err != nil {
		return err
	}
	head = append(head, "        "[len(head)%8:]...)
	items := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(view.Items))), len(view.Items)*int(unsafe.Sizeof(timeline.Item{})))
	x.Header().Set("Content-Type", "application/octet-stream")
	x.Header().Set("Content-Length", fmt.Sprint(8+len(head)+len(items)))
	_, headErr := x.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(head))), head...))
	_, itemsErr := x.Write(items)
	return errors.Join(headErr, itemsErr)
}

func (s *Server) event(x *exchange) error {
	id := x.number("id", 0, farthest)
	if x.invalid != nil {
		return x.invalid
	}
	details, err := s.timeline.Details(x.ctx, id)
	if err != nil {
		return err
	}
	return x.send(details)
}

func (s *Server) search(x *exchange) error {
	search := timeline.Search{Text: store.NewMatcher(x.query.Get("text")), Start: x.number("start", -farthest, farthest),
		ID: x.number("id", -1, farthest), Backward: x.query.Has("backward")}
	if x.invalid != nil {
		return x.invalid
	}
	match, err := s.timeline.Search(x.ctx, search)
	if err != nil {
		return err
	}
	return x.send(match)
}

func (x *exchange) filter() tables.Filter {
	f := tables.Everything(choice(x, "table", tables.Kinds))
	f.Text, f.Name, f.HasName = x.query.Get("text"), x.query.Get("name"), x.query.Has("name")
	f.From, f.To = x.optionalTime("from", f.From), x.optionalTime("to", f.To)
	f.Shortest, f.Longest = x.optionalTime("shortest", f.Shortest), x.optionalTime("longest", f.Longest)
	return f
}

func (x *exchange) order() tables.Order {
	return tables.Order{Column: choice(x, "sort", tables.Columns), Descending: x.query.Has("descending")}
}

func (s *Server) sums(x *exchange) error {
	filter := x.filter()
	if x.invalid != nil {
		return x.invalid
	}
	return tables.Group(x.ctx, s.store, filter, sender[*tables.Sums](x))
}

func (s *Server) rows(x *exchange) error {
	filter, order, offset, count := x.filter(), x.order(), x.number("offset", 0, farthest), x.number("count", 1, maxPageRows)
	if x.invalid != nil {
		return x.invalid
	}
	return s.lister.List(x.ctx, filter, order, offset, count, sender[*tables.Page](x))
}

func (s *Server) csv(x *exchange) error {
	filter, order := x.filter(), tables.Order{}
	if x.query.Has("sort") {
		order = x.order()
	}
	if x.invalid != nil {
		return x.invalid
	}
	x.Header().Set("Content-Type", "text/csv; charset=utf-8")
	x.Header().Set("Content-Disposition", "attachment; filename="+filter.Table+".csv")
	if order.Column == "" {
		return tables.WriteSums(x.ctx, x, s.store, filter)
	}
	return tables.WriteRows(x.ctx, x, s.store, filter, order)
}
