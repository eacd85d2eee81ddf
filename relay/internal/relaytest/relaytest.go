// Package relaytest has the few helpers that tests of every package use. It
// imports nothing of relayd's, so that any package's tests can import it.
package relaytest

import (
	"testing"
	"time"
)

// Timeout bounds every wait for a condition. It is long, since no test depends on how long something takes.
const Timeout = 45 * time.Second

// Must returns the value, and panics at an error. It is for set-up, and for code that has no testing.TB at hand.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until the condition is true, and ends the test after Timeout.
// The description completes the sentence "gave up waiting until ...".
func Eventually(t testing.TB, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", description)
		}
	}
}
