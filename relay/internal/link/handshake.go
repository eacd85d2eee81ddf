package link

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/pairing"
)

const (
	handshakeTimeout = 10 * time.Second
	maxHelloBytes    = 8 << 10
	maxMessageBytes  = 64 << 20
	nonceBytes       = 32
)

var errProtocol = errors.New("the extension and the daemon speak different versions of the link")

// hello opens a link. It has a Token unless the extension is pairing.
type hello struct {
	Protocol int    `json:"protocol"`
	Version  string `json:"version"`
	Token    string `json:"token"`
	Name     string `json:"name"`
	Nonce    []byte `json:"nonce"`
	// FormerToken names a pairing that the daemon may still have, and that a new one replaces.
	FormerToken string `json:"former_token"`
}

// step is any later message of the handshake, which is not sealed yet.
type step struct {
	Nonce   []byte `json:"nonce,omitempty"`
	Proof   []byte `json:"proof,omitempty"`
	Refused string `json:"refused,omitempty"`
}

// Accept upgrades the request, and returns once both ends are proven.
func Accept(ctx context.Context, w http.ResponseWriter, r *http.Request, store *pairing.Store) (*Conn, error) {
	// The gate has judged the Origin already.
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	socket.SetReadLimit(maxHelloBytes)
	conn, err := handshake(ctx, socket, store)
	if err != nil {
		_ = wsjson.Write(ctx, socket, step{Refused: RefusalReason(err)})
		_ = socket.CloseNow()
		return nil, err
	}
	socket.SetReadLimit(maxMessageBytes)
	return conn, nil
}

func handshake(ctx context.Context, socket *websocket.Conn, store *pairing.Store) (*Conn, error) {
	var greeting hello
	if err := wsjson.Read(ctx, socket, &greeting); err != nil {
		return nil, err
	}
	if greeting.Protocol != Protocol || len(greeting.Nonce) != nonceBytes {
		return nil, errProtocol
	}
	exchange := pairing.Exchange{FormerToken: greeting.FormerToken, ClientNonce: greeting.Nonce, ServerNonce: make([]byte, nonceBytes)}
	_, _ = rand.Read(exchange.ServerNonce)
	if err := wsjson.Write(ctx, socket, step{Nonce: exchange.ServerNonce}); err != nil {
		return nil, err
	}
	var answer step
	err := wsjson.Read(ctx, socket, &answer)
	if err != nil {
		return nil, err
	}
	exchange.Proof = answer.Proof

	var proven pairing.Link
	if greeting.Token == "" {
		proven, err = store.Pair(greeting.Name, exchange)
	} else {
		proven, err = store.Connect(greeting.Token, exchange)
	}
	if err != nil {
		return nil, err
	}
	conn, err := newConn(socket, proven, fmt.Sprintf("%.32s", greeting.Version))
	if err != nil {
		return nil, err
	}
	conn.JustPaired, conn.Replaced = greeting.Token == "", proven.Replaced
	if err := wsjson.Write(ctx, socket, step{Proof: proven.Proof}); err != nil {
		return nil, err
	}
	return conn, conn.Send("welcome", map[string]string{
		"token": proven.Token, "name": proven.Browser.Name, "version": extension.Version,
	})
}

// RefusalReason gives a keyword and no sentence: the extension cannot tell a
// refusing daemon from an impostor, so it shows the person only its own words.
func RefusalReason(err error) string {
	switch {
	case errors.Is(err, errProtocol):
		return "version"
	case errors.Is(err, pairing.ErrWrongCode):
		return "wrong_code"
	case errors.Is(err, pairing.ErrOtherDaemon):
		return "other_daemon"
	case errors.Is(err, pairing.ErrUnpaired):
		return "unpaired"
	case errors.Is(err, pairing.ErrUnauthorized):
		return "wrong_secret"
	case errors.Is(err, pairing.ErrInvalid):
		return "bad_name"
	default:
		return "failed"
	}
}
