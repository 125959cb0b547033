package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gpuscope/gpuscope/internal/capture"
	"github.com/gpuscope/gpuscope/internal/words"
	"github.com/gpuscope/gpuscope/report"
)

func recoverCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "recover REPORT",
		Short: "Finish a report whose recording was interrupted",
		Long: "Finishes a report that gpuscope was killed while writing, or that met a full disk, with the\n" +
			"events still in its spool. Run it on the same machine. A finished report is left as it is.",
		RunE: func(_ *cobra.Command, arguments []string) error {
			if len(arguments) != 1 {
				return errors.New("name one report: gpuscope recover REPORT")
			}
			return failed(recoverReport(arguments[0], asJSON))
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func recoverReport(path string, asJSON bool) error {
	changed, err := capture.Recover(path, progressBar(os.Stderr))
	switch {
	case err != nil:
		return aboutReport(path, err)
	case asJSON:
		return tallyReport(path, func(reader *report.Reader) error {
			return printJSON(os.Stdout, map[string]any{"report": path, "recovered": changed,
				"events": reader.Events(), "lost": reader.Run.Lost, "notices": reader.Run.Notices})
		})
	case changed:
		return summarise(os.Stdout, path, false)
	default:
		_, err := fmt.Printf("%s is complete; there is nothing to recover.\n", words.Printable(path))
		return err
	}
}
