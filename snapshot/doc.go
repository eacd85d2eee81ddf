// Package snapshot is the daemon's half of a page snapshot. The page script collects nodes, and
// this package renders, pages and compares them. What comes from a browser is untrusted, so it
// also checks the caps again.
//
// It is not a stable API. Programs should use relay/client.
package snapshot
