package rig

import "flag"

var full = flag.Bool("full", false, "run the long trials whole, as `make release-check` does")

// Full reports whether a long trial runs whole. Otherwise it runs a slice that reaches the same code.
func Full() bool { return *full }
