package cmdline

import "errors"

func readTrace(c *Command, args []string) error {
	switch {
	case len(args) > 2:
		return errCount
	case len(args) == 2 && args[0] != "stop":
		return errors.New("only stop takes a file")
	case len(args) == 2:
		if err := c.setFile(args[1]); err != nil {
			return err
		}
	}
	return c.set(object{"op": args[0]})
}
