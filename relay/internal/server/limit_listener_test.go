package server

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"github.com/relayd/relayd/relay/internal/relaytest"
)

func TestAClientThatDoesNotReadIsDropped(t *testing.T) {
	listener := newLimitListener(relaytest.Must(Listen("127.0.0.1:0")))
	defer listener.Close()
	listener.writeTimeout = time.Millisecond
	client := relaytest.Must(net.Dial("tcp", listener.Addr().String()))
	defer client.Close()
	conn := relaytest.Must(listener.Accept())
	defer conn.Close()
	if _, err := conn.Write(make([]byte, 32<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}
