// Package loopback decides whether relayd may reach a server without TLS.
package loopback

import (
	"net/netip"
	"strings"
)

// IsHost reports whether host, without a port or brackets, is localhost or a loopback
// address. It resolves nothing. Names under .localhost do not count, as they do in the
// allowlist: a browser keeps them on this machine, but Go may look them up in DNS.
func IsHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
