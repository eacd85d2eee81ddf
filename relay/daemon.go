// Package relay is the daemon. It listens on loopback, keeps the links to
// browsers, and takes every agent's request through one path of checks.
package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/pairing"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
	"github.com/relayd/relayd/relay/internal/home"
	"github.com/relayd/relayd/relay/internal/liveview"
	"github.com/relayd/relayd/relay/internal/remote"
)

const (
	sweepInterval = time.Minute
	// Refusals come in floods, so the log gets one a second after this many.
	refusalLogBurst = 50
	shutdownGrace   = 3 * time.Second
)

// Options configure a daemon.
type Options struct {
	// Home is the folder for the daemon's state.
	Home string
	// Listen is a loopback address and port.
	Listen string
	// Allowlist bounds every session. The zero list admits nothing.
	Allowlist allowlist.List
	// MaxTTL is the ceiling on an agent token's lifetime; zero means 30 minutes.
	MaxTTL  time.Duration
	Managed ManagedOptions
	// AuditMaxBytes is the size of one file of the audit log; zero means 10 MiB.
	AuditMaxBytes int64
	// AuditKeep is how many full files are kept; zero means 5.
	AuditKeep int
	// MCP makes the handler of /mcp from the way to a token's session. It may be nil.
	MCP func(sessionOf func(token string) (action.Doer, []action.Scope, error)) http.Handler
	// Bridge makes the handler of OpenClaw's routes, which saves screenshots in folder. It may be nil.
	Bridge func(sessionOf func(token string) (action.Doer, []action.Scope, error), folder string) http.Handler
	Node   NodeOptions
	// Runs serves /ws for an admitted caller, until the request's context ends. It may be nil.
	Runs func(http.ResponseWriter, *http.Request, action.RunStarter)
	// AfterCall, if set, runs at the end of each call, and must not block.
	AfterCall func()
	// Logger may be nil.
	Logger *slog.Logger
}

// ManagedOptions configure the browser that the daemon starts itself.
type ManagedOptions struct {
	// Default starts it at once, and gives it to sessions that name no browser.
	Default bool
	// Path names the program; empty means to look for one.
	Path   string
	Headed bool
	Args   []string
}

// A Daemon is a running relay.
type Daemon struct {
	options  Options
	log      *slog.Logger
	claim    *home.Claim
	store    *pairing.Store
	ids      *idCounters
	audit    *audit.Log
	address  *net.TCPAddr
	server   *http.Server
	browsers *browsers
	managed  managedBrowser
	budgets  sync.Map // by session key: *budget
	streams  sync.Map // by id: *sessionStream
	traces   traces
	runs     runs
	liveView liveview.Hub
	// network is nil unless the daemon has joined other machines.
	network remote.Network
	host    *host
	placing singleflight.Group // by session key
	stays   sync.Map           // a set of stay

	// revision counts changes of the store, so that links know when to resend it.
	revision    atomic.Uint64
	connections atomic.Int64
	bodyBytes   atomic.Int64
	refusalLogs *rate.Limiter

	life    context.Context
	endLife context.CancelFunc
	workers sync.WaitGroup
	closing sync.Once
	// stopping is closed as the shutdown begins, and closed once it is over.
	stopping, closed chan struct{}
}

// Start returns once the daemon serves. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Daemon, error) {
	address, err := loopbackAddress(options.Listen)
	if err != nil {
		return nil, err
	}
	d := &Daemon{
		options:     options,
		log:         cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		browsers:    newBrowsers(),
		refusalLogs: rate.NewLimiter(1, refusalLogBurst),
		stopping:    make(chan struct{}),
		closed:      make(chan struct{}),
	}
	if d.claim, err = home.Take(options.Home); err != nil {
		return nil, err
	}
	listener, err := d.open(address)
	if err != nil {
		return nil, errors.Join(err, d.claim.Release())
	}
	d.life, d.endLife = context.WithCancel(context.Background())
	if err := d.join(); err != nil {
		d.endLife()
		return nil, errors.Join(err, listener.Close(), d.store.Close(), d.audit.Close(), d.claim.Release())
	}
	d.startLiveView()
	d.serve(listener)
	d.workers.Go(d.sweep)
	d.workers.Go(d.tendTraces)
	if options.Managed.Default {
		if err := d.ensureManaged(ctx); err != nil {
			d.Close()
			return nil, err
		}
	}
	return d, nil
}

func (d *Daemon) open(address string) (listener net.Listener, err error) {
	d.store, err = pairing.Open(home.StateFile(d.options.Home), pairing.Options{
		MaxTTL: d.options.MaxTTL, SweepInterval: sweepInterval, OnChange: d.storeChanged,
	})
	if err != nil {
		return nil, err
	}
	if d.ids, err = openIDCounters(d.options.Home, d.store.Sessions); err != nil {
		return nil, err
	}
	if d.audit, err = audit.Open(home.AuditDir(d.options.Home), d.options.AuditMaxBytes, d.options.AuditKeep); err != nil {
		return nil, fmt.Errorf("cannot write the audit log: %w; see that the disk has room, and make it writable or move it away", err)
	}
	if listener, err = listen(address); err != nil {
		return nil, err
	}
	d.address = listener.Addr().(*net.TCPAddr)
	if err := d.claim.Publish(d.URL()); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func (d *Daemon) serve(listener net.Listener) {
	d.server = &http.Server{
		Handler:           d.gate(d.routes()),
		ReadHeaderTimeout: 5 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          slog.NewLogLogger(d.log.Handler(), slog.LevelDebug),
		// "OPTIONS *" would otherwise be answered ahead of the gate.
		DisableGeneralOptionsHandler: true,
		ConnContext:                  withConnection,
		ConnState: func(c net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				d.connections.Add(1)
			case http.StateIdle:
				c.(*connection).fellIdle()
			case http.StateClosed, http.StateHijacked:
				d.connections.Add(-1)
			}
		},
	}
	d.workers.Go(func() {
		if err := d.server.Serve(newDoorway(listener)); !errors.Is(err, http.ErrServerClosed) {
			d.log.Error("the listener failed", "error", err)
			go d.Close()
		}
	})
}

func (d *Daemon) storeChanged() {
	d.revision.Add(1)
	d.browsers.wake()
}

func (d *Daemon) sweep() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-d.life.Done():
			return
		case <-ticker.C:
		}
		if err := d.store.Sweep(); err != nil {
			d.log.Warn("the state was not saved", "error", err)
		}
		d.dropEndedBudgets()
		if err := d.audit.Summarise(time.Now()); err != nil {
			d.log.Warn("the audit log cannot be written", "error", err)
		}
	}
}

// URL is the daemon's base address.
func (d *Daemon) URL() string { return "http://" + d.address.String() }

// Done is closed once the daemon has stopped, as after `relayd stop`.
func (d *Daemon) Done() <-chan struct{} { return d.closed }

// Close gives calls in flight a moment to finish, and then ends everything that
// the daemon started.
func (d *Daemon) Close() {
	d.closing.Do(func() {
		close(d.stopping)
		drain := func(grace time.Duration) {
			ctx, cancel := context.WithTimeout(context.Background(), grace)
			defer cancel()
			_ = d.server.Shutdown(ctx)
		}
		drain(shutdownGrace)
		// With the links gone, what is left is answered as outcome_unknown.
		d.endLife()
		drain(time.Second)
		_ = d.server.Close()
		d.leave()
		d.managed.stop()
		d.workers.Wait()
		if err := errors.Join(d.store.Close(), d.audit.Close(), d.claim.Release()); err != nil {
			d.log.Warn("the shutdown was not clean", "error", err)
		}
		close(d.closed)
	})
}
