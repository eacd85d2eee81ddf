package jstests

import (
	"fmt"
	"testing"
)

func TestALimitOnWritesErrsWideAndAPermissionDoesNot(t *testing.T) {
	vm := loadModule(t, "lib/site-modes.js")
	vm.mustEval(t, nil, `globalThis.modes = [
		{site: "https://bank.example", mode: "deny"}, {site: "https://help.bank.example", mode: "allow"},
		{site: "https://notes.example", mode: "allow"}, {site: "https://mail.example", mode: "ask"},
		{site: "http://localhost:*", mode: "allow"}, {site: "http://localhost:9000", mode: "deny"}]`)
	for _, c := range []struct{ site, byDefault, want string }{
		{"https://bank.example", "allow", "deny"}, {"http://bank.example:8080", "allow", "deny"},
		{"https://api.bank.example", "allow", "deny"}, {"https://help.bank.example", "ask", "allow"},
		{"https://notbank.example", "allow", "allow"},
		{"https://notes.example", "deny", "allow"}, {"https://api.notes.example", "ask", "ask"},
		{"http://notes.example", "ask", "ask"},
		{"https://api.mail.example", "allow", "ask"}, {"https://api.mail.example", "deny", "deny"},
		{"http://localhost:3000", "ask", "allow"}, {"http://127.0.0.1:9000", "allow", "deny"},
		{"", "ask", "ask"}, {"https://other.example", "damaged", "ask"},
	} {
		var got string
		vm.mustEval(t, &got, fmt.Sprintf("siteMode({modes, defaultMode: %q}, %q)", c.byDefault, c.site))
		if got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}
