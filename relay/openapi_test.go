package relay

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
)

func startDescribed(t *testing.T) (*rig, *openapi3.T) {
	t.Helper()
	r := start(t, Options{})
	document, err := openapi3.NewLoader().LoadFromData(r.exchange(r.request(http.MethodGet, "/openapi.json", "", "")).body)
	if err != nil {
		t.Fatal(err)
	}
	return r, document
}

func TestOpenAPIIsValid(t *testing.T) {
	_, document := startDescribed(t)
	if err := document.Validate(t.Context()); err != nil || !document.IsOpenAPI31OrLater() {
		t.Errorf("OpenAPI %s: %v", document.OpenAPI, err)
	}
}

func TestOpenAPIMatchesTheRouter(t *testing.T) {
	r, document := startDescribed(t)
	served, described := map[string]bool{}, map[string]bool{}
	_ = chi.Walk(r.routes().(chi.Routes), func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		// The MCP handler is given every method, and refuses most of them itself.
		if isBridgeRoute(route) {
			// So is the bridge, which has routes of its own below /tabs.
			for path, item := range document.Paths.Map() {
				if item.GetOperation(method) != nil && (path == route || (route == "/tabs/*" && strings.HasPrefix(path, "/tabs/"))) {
					served[method+" "+path] = true
				}
			}
		} else if route != "/mcp" || method == http.MethodPost {
			served[method+" "+route] = true
		}
		return nil
	})
	agent := r.session(`{"browser":"managed"}`).RelayToken
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			described[method+" "+path] = true
			// The broken body keeps a route from acting once its credential has passed.
			needs := ""
			if r.exchange(r.request(method, path, agent, "{")).status == http.StatusUnauthorized {
				needs = "owner"
			} else if r.exchange(r.request(method, path, "", "{")).status == http.StatusUnauthorized {
				needs = "agent"
			}
			says := ""
			for _, requirement := range *operation.Security {
				says += strings.Join(slices.Collect(maps.Keys(requirement)), " ")
			}
			if says != needs {
				t.Errorf("%s %s needs the credential %q, and the document says %q", method, path, needs, says)
			}
		}
	}
	if !maps.Equal(served, described) {
		t.Errorf("served:\n%q\ndescribed:\n%q", slices.Sorted(maps.Keys(served)), slices.Sorted(maps.Keys(described)))
	}
}

// The browser tests cover the other actions, but nobody hands back there.
func TestTakeOverMatchesOpenAPI(t *testing.T) {
	r, document := startDescribed(t)
	fake, token := r.pair(), r.session(`{}`).RelayToken
	_, got := fake.roundTrip(token, ask("ask_person", `{"message":"Sign in"}`),
		`{"result":{"waiting":true},"events":[{"tab_id":"t1","type":"hand_back","hand_back":{"url":"u","title":"t"}}]}`)
	if err := document.Components.Schemas["ActionSuccess"].Value.VisitJSON(decoded[any](got), openapi3.EnableJSONSchema2020()); err != nil {
		t.Errorf("%s: %v", got.body, err)
	}
}
