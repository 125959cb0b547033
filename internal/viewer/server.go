// Package viewer serves the web page that shows reports.
package viewer

import (
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/gpuscope/gpuscope/internal/analysis/diagnose"
	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/internal/viewer/tables"
	"github.com/gpuscope/gpuscope/internal/viewer/timeline"
)

//go:embed web
var web embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Server is an http.Handler for everything under its Path.
type Server struct {
	token  string
	routes *http.ServeMux

	store      *store.Store
	timeline   *timeline.Timeline
	lister     *tables.Lister
	summariser *tables.Summariser
	explain    func() (*diagnose.Explanation, error)
}

// New returns a server with a fresh token.
func New(reports *store.Store) *Server {
	s := &Server{token: strings.ToLower(rand.Text()), routes: http.NewServeMux(), store: reports,
		timeline: timeline.New(reports), lister: tables.NewLister(reports), summariser: &tables.Summariser{Store: reports}}
	s.explain = sync.OnceValues(func() (*diagnose.Explanation, error) { return explain(reports) })
	files, _ := fs.Sub(web, "web") // it fails only for a malformed name
	s.routes.Handle("GET /", http.FileServerFS(files))
	for path, answer := range map[string]func(*exchange) error{
		"run": s.run, "summary": s.summary, "view": s.view, "event": s.event, "search": s.search, "sums": s.sums, "rows": s.rows, "csv": s.csv,
		"explanation": s.explanation,
	} {
		s.routes.Handle("GET /api/"+path, api(answer))
	}
	return s
}

// Path is where the page is. It holds the token, so that the page's relative links all carry it.
func (s *Server) Path() string { return "/" + s.token + "/" }

// Any port will do, as an SSH tunnel may end on another. Any other name could be a DNS rebinding.
func isLoopbackName(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, strings.ToLower(host))
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff",
		"Referrer-Policy": "no-referrer", "Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store"} {
		w.Header().Set(name, value)
	}
	token, _, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !isLoopbackName(r.Host):
		http.Error(w, "gpuscope answers only to 127.0.0.1 and localhost. From another machine, forward the port with ssh -L.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		http.Error(w, "This address lacks the viewer's token, which is new at each start. Use the one that `gpuscope view` printed.", http.StatusForbidden)
	case !slash:
		http.Redirect(w, r, s.Path(), http.StatusFound)
	default:
		http.StripPrefix("/"+s.token, s.routes).ServeHTTP(w, r)
	}
}
