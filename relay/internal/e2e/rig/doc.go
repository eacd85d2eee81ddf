// Package rig starts daemons, browsers and sites for the end-to-end tests, and
// drives them as an agent and as the user would. Tests import it with a dot,
// and their package's TestMain calls Main.
//
// A test gets its browser in one of three ways:
//
//   - It calls t.Parallel and uses Headless, Headed or Managed, if it touches
//     only its own sessions, tabs and site.
//   - It uses those, or Asking, without t.Parallel if it opens the popup, needs
//     a tab in front, crashes a page, or depends on cookies or on rules that
//     sessions share. Go runs such tests alone, before the parallel ones.
//   - It calls t.Parallel and NewPairedRig if it restarts or reconfigures the
//     browser or the daemon. That costs a browser start.
//
// Tests of input use Headed, where a tab that was never shown is hardest to drive.
// Each package starts its own shared browsers, so add a file to an existing one.
package rig
