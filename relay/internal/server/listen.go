package server

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// windowsAddressInUse is WSAEADDRINUSE, which package syscall does not name.
const windowsAddressInUse = syscall.Errno(10048)

func isLoopbackName(host string) bool {
	return host == "127.0.0.1" || host == "::1" || strings.EqualFold(host, "localhost")
}

// LoopbackAddress refuses any other. It never resolves a name, so no hosts file can widen it.
func LoopbackAddress(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", fmt.Errorf("cannot listen on %q: give a host and a port, such as 127.0.0.1:7142", address)
	}
	if !isLoopbackName(host) {
		return "", fmt.Errorf("refusing to listen on %q: relayd drives a signed-in browser, so it listens on loopback only; use 127.0.0.1, localhost or [::1]", address)
	}
	if host != "::1" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// Listen opens an address from [LoopbackAddress], and its errors name the next step.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	switch {
	case err == nil:
		return listener, nil
	case errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse):
		return nil, fmt.Errorf("%s is already in use by another program; end that one, or run `relayd serve --listen %s` and enter that as the popup's relay address", address, freeAddressBeside(address))
	case errors.Is(err, os.ErrPermission):
		return nil, fmt.Errorf("not permitted to listen on %s; choose a port above 1023 with --listen", address)
	default:
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
}

func freeAddressBeside(address string) string {
	host, _, _ := net.SplitHostPort(address)
	anyPort := net.JoinHostPort(host, "0")
	probe, err := net.Listen("tcp", anyPort)
	if err != nil {
		return anyPort
	}
	defer probe.Close()
	return probe.Addr().String()
}
