package viewer

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/gpuscope/gpuscope/internal/testkit"
	"github.com/gpuscope/gpuscope/internal/viewer/store/storetest"
	"github.com/gpuscope/gpuscope/report"
)

func newServer(t *testing.T) *Server {
	s, _ := storetest.Open(t, []testkit.Row{{Op: report.Op{Kind: report.Call, Name: "secret"}, Duration: 1, Issued: report.Unknown}})
	return New(s)
}

func expect(t *testing.T, handler http.Handler, host, path string, status int, saying string) http.Header {
	t.Helper()
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Host = host
	handler.ServeHTTP(response, request)
	if response.Code != status || !strings.Contains(response.Body.String(), saying) {
		t.Errorf("%s%s: want %d with %q, got %d: %.200s", host, path, status, saying, response.Code, response.Body)
	}
	return response.Header()
}

func TestEveryRouteWantsTheTokenAndALoopbackName(t *testing.T) {
	s, other := newServer(t), newServer(t)
	for _, route := range []string{"", "main.js", "api/run", "api/event?id=0", "api/csv?table=calls"} {
		for _, host := range []string{"127.0.0.1:80", "LocalHost:9000", "[::1]:1"} {
			header := expect(t, s, host, s.Path()+route, http.StatusOK, "")
			testkit.Equal(t, "policy", strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'"), true)
		}
		for _, path := range []string{"/", other.Path(), s.Path()[:9] + "/", "/x/.." + s.Path()} {
			expect(t, s, "localhost", path+route, http.StatusForbidden, "lacks the viewer's token")
		}
		for _, host := range []string{"rebound.example", "localhost.example:80", ""} {
			expect(t, s, host, s.Path()+route, http.StatusForbidden, "ssh -L")
		}
	}
}

func TestBadParametersAreNamed(t *testing.T) {
	s := newServer(t)
	for query, saying := range map[string]string{
		"view?from=5&to=5&pixels=9&rows=0":                             "to must be a whole number from 6",
		"view?from=0&to=5&pixels=99999&rows=0":                         "pixels must be",
		"view?from=0&to=5&pixels=9&rows=77":                            "each of rows must be",
		"view?from=0&to=5&pixels=9&rows=0" + strings.Repeat(",0", 400): "at most 400 rows",
		"event?id=1":                                     "no such event",
		"event?id=9007199254740992":                      "no such event",
		"search?text=a&start=NaN&id=0":                   "start must be",
		"sums?table=users":                               "table must be one of all, calls",
		"rows?table=calls&sort=colour&offset=0&count=1":  "sort must be one of",
		"rows?table=calls&sort=name&offset=0&count=5000": "count must be",
	} {
		expect(t, s, "localhost", s.Path()+"api/"+query, http.StatusBadRequest, saying)
	}
}

func TestAPanicIsReportedToThePage(t *testing.T) {
	log.SetOutput(io.Discard)
	defer log.SetOutput(os.Stderr)
	expect(t, api(func(*exchange) error { panic("oops") }), "localhost", "/", http.StatusInternalServerError, "a bug in gpuscope")
}
