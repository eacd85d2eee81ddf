package jstests

import "testing"

// loadDNRRules adds a matcher that judges a request as Chrome documents it.
func loadDNRRules(t reporter) *jsVM {
	t.Helper()
	vm := loadModule(t, "lib/allowlist.js", "lib/url.js", "lib/dnr-rules.js")
	setJSONFile(t, vm, "cases", "../allowlist/testdata/cases.json")
	vm.mustEval(t, nil, `
		function matches(c, url, type, tab) {
			if (!c.resourceTypes.includes(type) || c.tabIds?.includes(tab) === false || c.excludedTabIds?.includes(tab)) return false;
			if (c.requestDomains?.some((domain) => isWithinDomain(comparableHost(url.hostname), domain)) === false) return false;
			if (c.urlFilter) return ("|" + url.href + "|").startsWith(c.urlFilter);
			return new RegExp(c.regexFilter ?? "", c.isUrlFilterCaseSensitive ? "" : "i").test(url.href);
		}
		function passes(rules, address, type = "main_frame", tab = 1) {
			const url = new URL(address);
			const matching = rules.filter(({ condition }) => matches(condition, url, type, tab));
			return matching.sort((a, b) => b.priority - a.priority)[0]?.action.type !== "block";
		}
		const group = (list, tab = 1, strict = false) => ({ entries: parseAllowlist(list), strict, scope: { tabIds: [tab] } });
		const rulesFor = (list, strict, ports = []) => dnrRules([group(list, 1, strict)], ports);`)
	return vm
}

func TestDNRRulesAgreeWithTheAllowlistTable(t *testing.T) {
	vm := loadDNRRules(t)
	for what, wrongRows := range map[string]string{
		"refused, but passes": `cases.lists.flatMap(({ text, refuses }) => {
			const [rules, strict] = [rulesFor(text), rulesFor(text, true)];
			return refuses.map(normalizeTypedUrl).filter((url) => passes(rules, url) || passes(strict, url, "image"));
		})`,
		"admitted in a usual spelling, but blocked": `cases.lists.flatMap(({ text, allows }) => {
			const [rules, strict] = [rulesFor(text), rulesFor(text, true)];
			const plain = (url) => url.startsWith("http") && !/%(6.|7e)/i.test(url) && !url.includes("%7cb%5E");
			return allows.map(normalizeTypedUrl).filter(plain).filter((url) => !passes(rules, url) || !passes(strict, url, "image"));
		})`,
		"taken for the wrong kind of host": `{
			const [rules, own] = [rulesFor("https://"), dnrRules([group("https://")], [443, 7]).filter((rule) => rule.priority === 7)];
			Object.entries(cases.hosts).flatMap(([kind, hosts]) => hosts.filter((host) => {
				const open = kind === "public" && !/^\[(::ffff|64:ff9b|2002):/.test(host);
				const elsewhere = kind === "public" || kind === "private";
				return passes(rules, "https://" + host) !== open || passes(rules, "ws://" + host + ":81", "websocket") !== open ||
					passes(own, "https://" + host) !== elsewhere || passes(own, "ws://" + host + ":7", "websocket") !== elsewhere ||
					!passes(own, "http://" + host) || !passes(own, "http://" + host + ":77");
			}));
		}`,
		"an IPv4 range differs": `{
			const rules = rulesFor("http://");
			const octets = Array.from({ length: 256 }, (_, n) => n);
			octets.flatMap((n) => [n + ".1", "100." + n, "172." + n, "192." + n, "198." + n]).map((start) => start + ".0.1")
				.filter((host) => passes(rules, "http://" + host) === isPrivateHost(host));
		}`,
	} {
		var wrong []string
		if vm.mustEval(t, &wrong, wrongRows); len(wrong) > 0 {
			t.Errorf("%s: %q", what, wrong)
		}
	}
}

func TestDNRRulesByTypeGroupAndSize(t *testing.T) {
	vm := loadDNRRules(t)
	vm.mustEval(t, nil, `
		const long = "a.test/" + "x".repeat(300);
		const two = dnrRules([group("a.test", 1), group("b.test", 2)], [7]);
		const expressions = (rules) => rules.filter(({ condition }) => condition.regexFilter).length;
		const many = (count, entry) => rulesFor(Array.from({ length: count }, (_, n) => entry(n)).join());`)
	for _, claim := range []string{
		`passes(rulesFor("a.test"), "https://b.test", "script") && !passes(rulesFor("a.test"), "https://b.test", "other")`,
		`passes(rulesFor("https://", true), "wss://b.test", "websocket") && !passes(rulesFor("https://", true), "ws://b.test", "websocket")`,
		`passes(rulesFor("localhost:3/app"), "ws://localhost:3/live", "websocket") && !passes(rulesFor("localhost:3/app"), "http://localhost:3/live")`,
		`!passes(rulesFor("localhost:3/app"), "ws://localhost:4/app", "websocket")`,
		`!passes(rulesFor("localhost:3/app", true), "http://localhost:3/live", "image")`,
		`!passes(rulesFor("https://, a.test"), "https://me@a.test") && passes(rulesFor("a.test"), "https://a.test/@me")`,
		`passes(rulesFor("a.test/docs"), "https://a.test/docs?next=/..%2f") && !passes(rulesFor("a.test/docs"), "https://a.test/docs/..%2Fx")`,
		`passes(rulesFor("a.test/docs, a.test"), "https://a.test/docs/..%2fx") && passes(rulesFor("a.test/docs, https://"), "https://a.test/docs/..%2fx")`,
		`!passes(rulesFor("a.test, b.c.test"), "https://x.a.test") && passes(rulesFor("a.b.c.d.e.f.g.h.i.j.k.test"), "https://a.b.c.d.e.f.g.h.i.j.k.test")`,
		`["", "/x", "?x", "#x"].every((end) => passes(rulesFor(long), "https://" + long + end)) && !passes(rulesFor(long), "https://" + long + "y")`,
		`[1, 2, 3].map((tab) => passes(two, "https://a.test", "main_frame", tab)).join() === "true,false,true"`,
		`two.length === dnrRules([group("a.test")], [7]).length + 1 && two.every((rule, index) => rule.id === index + 1)`,
		`dnrRules([{ entries: [], scope: { tabIds: [] } }, { entries: [], scope: { excludedTabIds: [1], initiatorDomains: [] } }], [7]).length === 0`,
		`expressions(many(1100, (n) => "h" + n + ".test")) === expressions(rulesFor("a.test"))`,
		`expressions(many(1100, (n) => "a.test/" + n)) === 1000`,
		`many(700, (n) => long.slice(0, 90) + n).length === 5000`,
	} {
		var ok bool
		if vm.mustEval(t, &ok, claim); !ok {
			t.Errorf("false: %s", claim)
		}
	}
}
