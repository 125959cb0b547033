package viewer

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gpuscope/gpuscope/internal/analysis"
	"github.com/gpuscope/gpuscope/internal/viewer/store"
	"github.com/gpuscope/gpuscope/internal/viewer/tables"
	"github.com/gpuscope/gpuscope/internal/words"
)

var (
	//go:embed export.html
	exportSource string
	//go:embed web/style/base.css
	baseStyle string
	//go:embed web/style/summary.css
	summaryStyle string
	//go:embed web/export-sort.js
	sortScript string
)

// shortName is the width at which a name is folded away in a table.
const shortName = 80

var exportPage = template.Must(template.New("").Funcs(template.FuncMap{
	"duration": words.Duration, "percent": words.Percent, "ending": words.Ending, "comma": humanize.Comma, "bytes": humanize.IBytes,
	"join": strings.Join, "frame": words.Frame, "short": func(name string) string { return words.Shorten(name, shortName) },
	"minus": func(a, b int64) int64 { return a - b },
	"ratio": func(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) },
}).Parse(exportSource))

// WriteHTML writes the summary and the tables as one page that needs nothing else, not even scripts.
func WriteHTML(out io.Writer, reports *store.Store) error {
	var tally analysis.Tally
	for _, source := range reports.Sources {
		if err := tally.Add(source.Reader); err != nil {
			return err
		}
	}
	var summary *tables.Summary
	summariser := tables.Summariser{Store: reports}
	if err := summariser.Summarise(context.Background(), func(update *tables.Summary) error { summary = update; return nil }); err != nil {
		return err
	}
	explanation, err := explain(reports)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(sortScript))
	return exportPage.Execute(out, map[string]any{
		"Sources": sources(reports), "Summary": summary, "Explanation": explanation, "Findings": slices.Concat(explanation.Findings, summary.Findings), "Stats": tally.Stats(),
		"Style": template.CSS(baseStyle + summaryStyle), "Script": template.JS(sortScript),
		"Policy": "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'",
	})
}
