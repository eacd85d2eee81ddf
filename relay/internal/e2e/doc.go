// Package e2e groups the tests of relayd as a whole: the daemon, the real
// extension and a real Chromium, against sites on loopback. Each folder tests
// one subject, and the package rig has what they share.
package e2e
