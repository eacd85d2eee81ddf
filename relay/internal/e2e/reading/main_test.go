// Package reading tests snapshots, Markdown, screenshots and the masking of secrets.
package reading

import (
	"testing"

	"github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
