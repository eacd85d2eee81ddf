package allowlist

import (
	"flag"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A default only: -rapid.seed on the command line is parsed later.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var domains = rapid.StringMatching(`[a-z]{1,6}\.example\.(com|org)`)

func TestHostEntryRefusesLookalikes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host := domains.Draw(t, "host")
		list := mustParse(t, rapid.SampledFrom([]string{"", "*."}).Draw(t, "wildcard")+host)
		if !list.Allows(mustParseURL(t, strings.ToUpper(host)+".:443/x")) {
			t.Fatalf("%q refuses its own host", list.Entries())
		}
		for _, pattern := range []string{
			"xH", "H.evil.test", "H@evil.test", "H:443@evil.test", "evil.test/H", `evil.test\.H`, "evil.test#.H",
			"evil.test?.H", "evil.test%2f.H", "H:444",
		} {
			u, err := ParseURL("https://" + strings.Replace(pattern, "H", host, 1))
			if err == nil && list.Allows(u) {
				t.Fatalf("%q allows %s", list.Entries(), u)
			}
		}
	})
}

func TestEverySpellingOfAnAddressGetsOneVerdict(t *testing.T) {
	anyPublic := mustParse(t, "https://")
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.SampledFrom([]uint32{8, 10, 127, 169, 172, 192}).Draw(t, "first")
		second := rapid.SampledFrom([]uint32{15, 16, 31, 32, 168, 254}).Draw(t, "second")
		n := first<<24 | second<<16 | rapid.Uint32Range(0, 0xffff).Draw(t, "rest")
		address := netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)})
		public := address.IsGlobalUnicast() && !address.IsPrivate()
		inBase := func(base int) string { return strconv.FormatUint(uint64(n), base) }
		for _, host := range []string{
			address.String(), address.String() + ".", "[::ffff:" + address.String() + "]",
			inBase(10), "0x" + inBase(16), "0" + inBase(8),
		} {
			u := mustParseURL(t, "https://"+host+":7")
			if anyPublic.Allows(u) != public || u.ReachesLoopbackPort(7) != address.IsLoopback() {
				t.Fatalf("%s is misjudged as %s", address, host)
			}
		}
	})
}

// The model is a careless server: it decodes twice, takes \ for /, and drops ;parameters.
func TestPathEntryResistsTraversalOnACarelessServer(t *testing.T) {
	list := mustParse(t, "a.test/docs")
	decode := strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/", "%25", "%")
	segment := rapid.StringMatching(`(a|(\.|%2e|%252e){2})(;x)?(/|\\|%2f|%5c|%252f)`)
	rapid.Check(t, func(t *rapid.T) {
		below := strings.Join(rapid.SliceOfN(segment, 1, 4).Draw(t, "segments"), "")
		u := mustParseURL(t, "https://a.test/docs/"+below)
		var served []string
		for name := range strings.SplitSeq(decode.Replace(decode.Replace(strings.TrimPrefix(u.String(), "https://a.test/"))), "/") {
			if name, _, _ = strings.Cut(name, ";"); name != ".." {
				served = append(served, name)
			} else if len(served) > 0 {
				served = served[:len(served)-1]
			}
		}
		if list.Allows(u) && (len(served) == 0 || served[0] != "docs") {
			t.Fatalf("%s is allowed, but serves %q", u, served)
		}
	})
}

func FuzzParse(f *testing.F) {
	table := readCases(f)
	for _, c := range table.Lists {
		f.Add(c.Text)
	}
	for _, c := range table.BadEntries {
		f.Add(c.Entry)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := Parse(text)
		if err != nil {
			return
		}
		again := mustParse(t, strings.Join(list.Entries(), ","))
		if !slices.Equal(again.entries, list.entries) {
			t.Errorf("%q reads back as %q", list.Entries(), again.Entries())
		}
		for _, e := range list.entries {
			inside := strings.Replace(e.String(), ":*", ":7", 1)
			if e.host != "" && !e.subdomains && !list.Allows(mustParseURL(t, inside)) {
				t.Errorf("%s refuses %s", e, inside)
			}
		}
	})
}

func FuzzParseURL(f *testing.F) {
	table := readCases(f)
	for _, c := range slices.Concat(table.URLs, table.BadURLs) {
		f.Add(c.Typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		u, err := ParseURL(typed)
		if err != nil {
			return
		}
		if again := mustParseURL(t, u.String()); again != u {
			t.Errorf("%#v reads back as %#v", u, again)
		}
	})
}
