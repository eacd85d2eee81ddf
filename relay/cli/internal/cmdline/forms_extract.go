package cmdline

import (
	"fmt"
	"path/filepath"
	"strings"
)

// readExtract takes a lone argument for a file only if it ends like one, since `table.orders` is a selector.
func readExtract(c *Command, args []string) error {
	if len(args) > 2 {
		return errCount
	}
	file := args[len(args)-1]
	named := map[string]string{".csv": "csv", ".json": "json"}[strings.ToLower(filepath.Ext(file))]
	hasFile := len(args) == 2 || named != "" || file == Stdout
	if len(args) == 2 || !hasFile {
		if err := readTarget(c, args[:1]); err != nil || !hasFile {
			return err
		}
	}
	switch asked, hasFlag := c.payload["format"]; {
	case named == "" && !hasFlag && file != Stdout:
		return fmt.Errorf("%q names no format; end it in .csv or .json, or add --format", file)
	case named != "" && hasFlag && asked != named:
		return fmt.Errorf("--format %s does not fit %q; leave it out", asked, file)
	case named != "":
		c.payload["format"] = named
	}
	return c.setFile(file)
}
