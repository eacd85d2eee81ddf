// Command relayd lets an AI agent read and drive the browser that a person is
// signed in to, within limits that the person sets.
package main

import (
	"os"

	"github.com/relayd/relayd/relay/cli"
)

func main() { os.Exit(cli.Main()) }
