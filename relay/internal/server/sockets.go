package server

import (
	"net/http"
	"strings"

	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/bearer"
)

// A Socket names a WebSocket route, for whoever sends it a plain request.
type Socket struct{ Name, Hint string }

// ServeSocket is for a WebSocket that takes its credential inside the socket. serve calls proven once that has passed.
func (s *Server) ServeSocket(socket Socket, serve func(w http.ResponseWriter, r *http.Request, proven func())) http.HandlerFunc {
	return s.Handle(func(w http.ResponseWriter, r *http.Request) error {
		return s.whileOpen(socket, r, func() error {
			serve(w, r, func() { keepOpen(r) })
			return nil
		})
	})
}

// ServeAgentSocket is for a WebSocket that takes an agent's bearer token.
func (s *Server) ServeAgentSocket(socket Socket, serve func(http.ResponseWriter, *http.Request, pairing.Session) error) http.HandlerFunc {
	return s.Handle(func(w http.ResponseWriter, r *http.Request) error {
		session, err := s.Store.Authenticate(bearer.Token(r))
		if err != nil {
			return err
		}
		return s.whileOpen(socket, r, func() error {
			keepOpen(r)
			return serve(w, r, session)
		})
	})
}

// whileOpen makes the shutdown wait, which the HTTP server does not for a connection that it has handed over.
func (s *Server) whileOpen(socket Socket, r *http.Request, serve func() error) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return action.Errorf(action.CodeValidation, "this route is %s", socket.Name).WithHint("%s", socket.Hint)
	}
	s.Life.Workers.Add(1)
	defer s.Life.Workers.Done()
	return serve()
}
