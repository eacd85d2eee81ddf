package relay

import (
	"bytes"
	"io"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/relayd/relayd/extension"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/bearer"
	"github.com/relayd/relayd/relay/internal/home"
	"github.com/relayd/relayd/relay/internal/liveview"
)

func (d *Daemon) routes() http.Handler {
	router := chi.NewRouter()
	notFound := d.handle(func(_ http.ResponseWriter, r *http.Request) error {
		return action.Errorf(action.CodeNotFound, "there is no route %.10s %.200q", r.Method, r.URL.Path).
			WithHint("Actions go to POST %s/actions.", action.Route)
	})
	router.NotFound(notFound)
	router.MethodNotAllowed(notFound)

	router.Get("/health", d.reply(d.health))
	router.Get("/openapi.json", d.reply(d.openAPI))
	router.Get(liveview.Path, d.handle(serveViewFile))
	router.Get(liveview.Path+"/{file}", d.handle(serveViewFile))
	router.Get(liveview.Path+"/socket", d.handle(d.serveViewSocket))
	router.Get("/ws", d.handle(d.serveRuns))
	if d.options.MCP != nil {
		router.Handle("/mcp", d.agentsOnly(d.options.MCP(d.doerAndScopes)))
	}
	if d.options.Bridge != nil {
		bridge := d.agentsOnly(d.options.Bridge(d.doerAndScopes, home.ScreenshotDir(d.options.Home)))
		for _, path := range []string{"/tabs", "/tabs/*", "/navigate", "/snapshot", "/screenshot", "/act"} {
			router.Handle(path, bridge)
		}
	}
	router.Route(action.Route, func(router chi.Router) {
		router.Post("/actions", d.handle(d.postAction))
		router.Post("/tokens/refresh", withBody(d, d.refresh))
		router.Post("/lease", d.reply(d.lease))
		router.Get("/streams/{id}", d.handle(d.serveStream))
		router.Get("/identity", d.reply(d.identity))
		router.Get("/link", d.handle(d.serveLink))

		owner := router.With(d.ownersOnly)
		owner.Post("/tokens", withBody(d, d.mint))
		owner.Post("/owner-tokens", withBody(d, d.mintOwner))
		owner.Get("/sessions", withBody(d, d.listSessions))
		owner.Post("/sessions/revoke", withBody(d, d.revoke))
		owner.Post("/pairing-codes", withBody(d, d.newPairingCode))
		owner.Get("/browsers", withBody(d, d.listBrowsers))
		owner.Post("/browsers/unpair", withBody(d, d.unpair))
		owner.Get("/nodes", d.reply(d.listNodes))
		owner.Post("/watch-links", withBody(d, d.newWatchLink))
		owner.Get("/usage", withBody(d, usage))
		owner.Post("/stop", withBody(d, d.stop))
	})
	return router
}

func withBody[In, Out any](d *Daemon, handler func(In) (Out, error)) http.HandlerFunc {
	return d.reply(func(w http.ResponseWriter, r *http.Request) (any, error) {
		var in In
		if err := readBody(w, r, &in); err != nil {
			return nil, err
		}
		return handler(in)
	})
}

func (d *Daemon) ownersOnly(next http.Handler) http.Handler {
	return d.handle(func(w http.ResponseWriter, r *http.Request) error {
		if err := d.store.AuthenticateOwner(bearer.Token(r)); err != nil {
			return err
		}
		keepOpen(r)
		next.ServeHTTP(w, r)
		return nil
	})
}

// agentsOnly is for a handler that reads the body itself.
func (d *Daemon) agentsOnly(next http.Handler) http.Handler {
	return d.handle(func(w http.ResponseWriter, r *http.Request) error {
		session, err := d.store.Authenticate(bearer.Token(r))
		if err != nil {
			return err
		}
		in := &intake{ResponseWriter: w, daemon: d, request: r}
		defer in.release()
		body, err := in.read(session)
		if err == nil {
			err = checkForwardedBody(body)
		}
		if err != nil {
			return err
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(in, r)
		return nil
	})
}

func (d *Daemon) doerAndScopes(token string) (action.Doer, []action.Scope, error) {
	session, err := d.store.Authenticate(token)
	if err != nil {
		return nil, nil, asRefusal(err)
	}
	return d.Doer(token), convert[action.Scope](session.Scopes), nil
}

func (d *Daemon) postAction(w http.ResponseWriter, r *http.Request) error {
	in := &intake{ResponseWriter: w, daemon: d, request: r}
	defer in.release()
	session, refusal := d.store.Authenticate(bearer.Token(r))
	// The body is read only for a caller that has passed.
	reply, err := d.doAs(r.Context(), func() (pairing.Session, error) { return session, refusal }, func() (request action.Request, err error) {
		body, err := in.read(session)
		if err == nil {
			err = action.Decode(body, &request)
		}
		return request, err
	})
	if err != nil {
		return auditedError{err}
	}
	writeJSON(in, http.StatusOK, reply)
	return nil
}

func (d *Daemon) health(http.ResponseWriter, *http.Request) (any, error) {
	links, oldestRun := d.browsers.count(), d.runs.oldestID()
	return action.Health{
		Status:               "ok",
		Version:              extension.Version,
		Connections:          int(d.connections.Load()+d.runs.sockets.Load()) + links,
		ExtensionConnections: links,
		Sessions:             len(d.store.Sessions()),
		ExtensionBusy:        oldestRun != nil,
		ActiveSessionID:      oldestRun,
	}, nil
}

// identity lets an owner check who is on the port before it sends a credential.
// The proof names the address, so it cannot be passed on from another port.
func (d *Daemon) identity(_ http.ResponseWriter, r *http.Request) (any, error) {
	nonce := r.URL.Query().Get("nonce")
	if len(nonce) < 16 || len(nonce) > 128 {
		return nil, action.Errorf(action.CodeValidation, "nonce must have 16 to 128 characters").WithHint("Add ?nonce= with a random value.")
	}
	return map[string]string{"proof": d.store.ProveDaemon(nonce, d.URL())}, nil
}

func (d *Daemon) stop(struct{}) (struct{}, error) {
	go d.Close()
	return struct{}{}, nil
}
