package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/relayd/relayd/allowlist"
	"github.com/relayd/relayd/relay"
	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/client"
)

// exampleDaemon stands in for `relayd serve`, in a home folder of its own.
func exampleDaemon() (home string, stop func()) {
	home, err := os.MkdirTemp("", "relayd-example-")
	if err != nil {
		log.Panic(err)
	}
	sites, err := allowlist.Parse("https://example.com")
	if err != nil {
		log.Panic(err)
	}
	daemon, err := relay.Start(context.Background(), relay.Options{Home: home, Listen: "127.0.0.1:0", Allowlist: sites})
	if err != nil {
		log.Panic(err)
	}
	return home, func() {
		daemon.Close()
		_ = os.RemoveAll(home)
	}
}

// This one needs Chrome or Chromium and the internet, so tests only compile it.
func Example() {
	ctx := context.Background()
	home, stop := exampleDaemon()
	defer stop()

	browser, err := client.Open(ctx, client.Local{Home: home})
	if err != nil {
		log.Panic(err)
	}
	defer browser.Close(ctx)
	browser.OnEvents = func(events []action.Event) { log.Printf("meanwhile: %+v", events) }

	if _, err := browser.OpenTab(ctx, action.OpenTab{URL: "https://example.com"}); err != nil {
		log.Panic(err)
	}
	page, err := browser.ReadPage(ctx, action.ReadPage{}, action.Options{TimeoutMS: 5000})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(page.Markdown)
}

// A program that can read the daemon's home folder needs no token.
func ExampleOpen() {
	ctx := context.Background()
	home, stop := exampleDaemon()
	defer stop()

	grant := action.TokenRequest{Name: "reader", Scopes: []action.Scope{action.ScopeRead}}
	browser, err := client.Open(ctx, client.Local{Home: home, Grant: grant})
	if err != nil {
		log.Panic(err)
	}
	defer browser.Close(ctx)
	fmt.Println(browser.Scopes())

	_, err = browser.Click(ctx, action.Click{Place: action.Place{Target: action.Target{Ref: "e12"}}})
	var refusal *action.Error
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Code)
	}
	// Output:
	// [read]
	// forbidden
}

// An owner mints a narrow session, and hands the address and tokens to an agent.
func ExampleNew() {
	ctx := context.Background()
	home, stop := exampleDaemon()
	defer stop()

	owner, err := client.Find(ctx, home)
	if err != nil {
		log.Panic(err)
	}
	tokens, err := owner.Mint(ctx, action.TokenRequest{Allow: []string{"https://example.com/docs"}, Browser: "managed"})
	if err != nil {
		log.Panic(err)
	}

	agent := client.New(owner.URL(), tokens)
	open := func(url string) {
		_, err := agent.OpenTab(ctx, action.OpenTab{URL: url})
		var refusal *action.Error
		if errors.As(err, &refusal) {
			fmt.Println(refusal.Code, refusal.Category)
		}
	}
	open("https://example.com/admin")
	if err := owner.Revoke(ctx, tokens.SessionID); err != nil {
		log.Panic(err)
	}
	open("https://example.com/docs")
	// Output:
	// forbidden policy
	// unauthorized auth
}

// Do takes any action by name. A mistake is refused with the next step.
func ExampleClient_Do() {
	ctx := context.Background()
	home, stop := exampleDaemon()
	defer stop()

	browser, err := client.Open(ctx, client.Local{Home: home})
	if err != nil {
		log.Panic(err)
	}
	defer browser.Close(ctx)

	_, err = browser.Do(ctx, action.Request{Action: "click", Payload: map[string]any{"ref": "Save"}})
	var refusal *action.Error
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Message)
		fmt.Println(refusal.Hint)
	}
	// Output:
	// click.ref cannot be "Save"
	// Use a ref from a `snapshot`, such as e12. A locator or CSS goes in `selector`.
}
