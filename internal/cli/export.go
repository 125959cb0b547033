package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuscope/gpuscope/internal/viewer"
	"github.com/gpuscope/gpuscope/internal/words"
)

func exportCommand() *cobra.Command {
	var format, output string
	var replace bool
	command := &cobra.Command{
		Use:                   "export --to FORMAT [flags] REPORT...",
		Short:                 "Write a report in another format",
		Long:                  "Writes a report in another format. html is the summary and the tables, as one file to send to a colleague.",
		DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 || !strings.EqualFold(format, "html") {
				return errors.New("name a format and a report: gpuscope export --to html REPORT")
			}
			if output == "" {
				output = strings.TrimSuffix(strings.TrimSuffix(paths[0], ".parquet"), ".gpuscope") + ".html"
			}
			return failed(export(paths, output, replace))
		},
	}
	command.Flags().StringVar(&format, "to", "", "the `FORMAT`: html")
	command.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write, or - for standard output (default beside the report)")
	command.Flags().BoolVarP(&replace, "force", "f", false, "replace the file if it exists")
	return command
}

func export(paths []string, output string, replace bool) error {
	reports, err := openStore(paths)
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := viewer.WriteHTML(&page, reports); err != nil {
		return aboutReport(strings.Join(paths, " or "), err)
	}
	if output == "-" {
		_, err := page.WriteTo(os.Stdout)
		return err
	}
	if slices.ContainsFunc(paths, func(path string) bool { return sameFile(path, output) }) {
		return fmt.Errorf("%s is the report itself; choose another name with -o", output)
	}
	mode := os.O_EXCL
	if replace {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(output, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; choose another name with -o, or replace it with --force", output)
	}
	if err == nil {
		_, err = page.WriteTo(file)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("%w; choose another place with -o", err)
	}
	fmt.Fprintln(os.Stderr, "Wrote", words.Printable(output))
	return nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
