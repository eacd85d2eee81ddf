// Package soak tests concurrent sessions under faults. `make soak` runs the long form.
package soak

import (
	"testing"

	"github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
