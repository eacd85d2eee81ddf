package action

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

var headerActions = []Spec{
	define[SetHeaders, SetHeadersResult](Spec{
		Name: "set_headers", Scope: ScopeState, Changes: true,
		Summary: "Add headers to this session's requests to one domain.",
		Example: []byte(`{"domain":"example.com","headers":{"X-Team":"blue"}}`),
	}),
}

const (
	maxHeaderNameBytes  = 256
	maxHeaderValueBytes = 8 << 10
)

// SetHeaders is the input of set_headers.
type SetHeaders struct {
	Domain  string            `json:"domain" kind:"domain" max:"2048"`
	Headers map[string]string `json:"headers" kind:"private" doc:"An empty value removes that header."`
}

// Its errors never repeat a value, which may be a credential.
func (s *SetHeaders) check() error {
	if host, _, _ := strings.Cut(strings.Replace(s.Domain, "://", "", 1), "/"); strings.Contains(host, "*") || strings.HasPrefix(host, ".") {
		return invalid("set_headers.domain cannot be a pattern").WithHint("Name one host, such as api.example.com.")
	}
	cleaned, seen := map[string]string{}, map[string]bool{}
	for _, typed := range slices.Sorted(maps.Keys(s.Headers)) {
		name, value := strings.TrimSpace(typed), strings.Trim(s.Headers[typed], " \t")
		if err := checkHeader(name, value); err != nil {
			return err
		}
		if seen[strings.ToLower(name)] {
			return invalid("set_headers.headers has %s twice", name).WithHint("Give it once, with commas between its values.")
		}
		cleaned[name], seen[strings.ToLower(name)] = value, true
	}
	s.Headers = cleaned
	return nil
}

// These frame a request, or tell a server where it came from.
var browsersOwnHeaders = []string{
	"connection", "content-length", "expect", "host", "keep-alive", "origin", "te", "trailer", "transfer-encoding", "upgrade",
}

func checkHeader(name, value string) error {
	switch lower := strings.ToLower(name); {
	case !httpguts.ValidHeaderFieldName(name) || len(name) > maxHeaderNameBytes:
		start, _, _ := strings.Cut(name, ":")
		return invalid("the header name that starts with %.32q is not valid", start).
			WithHint("Use up to %d letters, digits and dashes, without a colon, such as X-Team.", maxHeaderNameBytes)
	case slices.Contains(browsersOwnHeaders, lower) || strings.HasPrefix(lower, "proxy-") || strings.HasPrefix(lower, "sec-"):
		return invalid("only the browser may set the header %s", name).WithHint("Leave it out.")
	case len(value) > maxHeaderValueBytes:
		return invalid("the value of %s has %d bytes, and the limit is %d", name, len(value), maxHeaderValueBytes).WithHint("Shorten it.")
	case strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && (r < ' ' || r > '~') }):
		return invalid("the value of %s has a line break or another character that is not printable ASCII", name).
			WithHint("Remove it, or encode the value as the server expects.")
	}
	return nil
}

// SetHeadersResult is the result of set_headers.
type SetHeadersResult struct {
	Origin  string            `json:"origin" kind:"plain"`
	AnyPort bool              `json:"any_port,omitempty"`
	Headers map[string]string `json:"headers" cap:"none"`
}

func (r *SetHeadersResult) describe(w *lines) {
	where := r.Origin
	if r.AnyPort {
		where += " on any port"
	}
	if len(r.Headers) == 0 {
		w.add("No headers are set for %s.", where)
		return
	}
	w.add("Requests to %s carry:", where)
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		w.add("%s: %s", name, r.Headers[name])
	}
}
