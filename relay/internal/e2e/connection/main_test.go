// Package connection tests pairing, and the link between the extension and the daemon.
package connection

import (
	"testing"

	"github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
