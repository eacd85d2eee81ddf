// Package entrances tests the real program: its commands, MCP, HTTP routes, goal runs and nodes.
package entrances

import (
	"testing"

	"github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
