package viewer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuscope/gpuscope/internal/viewer/store"
)

// exchange is one request of the API. Reading a bad parameter gives its default and sets invalid.
type exchange struct {
	http.ResponseWriter
	ctx     context.Context
	query   url.Values
	invalid error
	started bool
}

func api(answer func(*exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{ResponseWriter: w, ctx: r.Context(), query: r.URL.Query()}
		err := contained(answer, x)
		switch {
		case err == nil || x.ctx.Err() != nil:
		case x.started && w.Header().Get("Content-Disposition") != "":
			panic(http.ErrAbortHandler) // so that half a download does not pass for a whole one
		case x.started:
			_ = x.send(map[string]string{"failure": err.Error()}) // nobody is left to tell if this fails too
		case x.invalid != nil || errors.Is(err, store.ErrNoEvent):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

// contained turns a panic into an error, or the page would take the dropped connection for a stopped server.
func contained(answer func(*exchange) error, x *exchange) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("%v\n%s", cause, debug.Stack())
			err = fmt.Errorf("this is a bug in gpuscope; its terminal has the details to report: %v", cause)
		}
	}()
	return answer(x)
}

func (x *exchange) Write(content []byte) (int, error) {
	x.started = true
	return x.ResponseWriter.Write(content)
}

// send writes one line of JSON, at once.
func (x *exchange) send(value any) error {
	x.Header().Set("Content-Type", "application/x-ndjson")
	if err := json.NewEncoder(x).Encode(value); err != nil {
		return err
	}
	return http.NewResponseController(x.ResponseWriter).Flush()
}

func sender[T any](x *exchange) func(T) error { return func(value T) error { return x.send(value) } }

// farthest bounds every time and id. The page's numbers are exact up to it.
const farthest = 1 << 53

func (x *exchange) parse(name, text string, least, most int64) int64 {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < least || number > most {
		x.invalid = fmt.Errorf("%s must be a whole number from %d to %d", name, least, most)
		return least
	}
	return number
}

func (x *exchange) number(name string, least, most int64) int64 {
	return x.parse(name, x.query.Get(name), least, most)
}

func (x *exchange) optionalTime(name string, otherwise int64) int64 {
	if !x.query.Has(name) {
		return otherwise
	}
	return x.number(name, -farthest, farthest)
}

func choice[V any](x *exchange, name string, choices map[string]V) string {
	if _, known := choices[x.query.Get(name)]; !known {
		x.invalid = fmt.Errorf("%s must be one of %s", name, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return x.query.Get(name)
}
