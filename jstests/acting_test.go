package jstests

import (
	"fmt"
	"testing"
)

func TestDifferingItems(t *testing.T) {
	t.Parallel()
	vm := loadOutline(t, "")
	// Each word is an item: name, name:state or name@element.
	vm.mustEval(t, nil, `
		const itemsOf = (words) => words.split(" ").filter(Boolean).map((word) => {
			const [, name, states, element] = /^(\w+)(:\w+)?(@\w+)?$/.exec(word);
			return { word, role: "button", name, states, element };
		});
		function difference(before, after) {
			const { removed, added } = summarizeDifference(itemsOf(before), itemsOf(after), () => true);
			return [...removed.map(({ word }) => "-" + word), ...added.map(({ word }) => "+" + word)].join(" ");
		}`)
	for _, c := range [][3]string{
		{"a b", "a b", ""},
		{"", "a", "+a"},
		{"a a", "a a a", "+a"},
		{"a b c d e", "a x c e", "-b -d +x"},
		{"a b", "a b:checked", "-b +b:checked"},
		{"a@1 a@2", "a@2", "-a@1"},
		{"a b c d", "a c b d", "-b -c +c +b"},
	} {
		source := fmt.Sprintf("difference(%q, %q)", c[0], c[1])
		vm.wantString(t, source, source, c[2])
	}
}

func TestIsDelivered(t *testing.T) {
	t.Parallel()
	vm := loadOutline(t, `<input id=text><input id=password type=password><input id=number type=number>
		<input id=email type=email><textarea id=area></textarea><div id=editor></div>`)
	vm.mustEval(t, nil, `$("#editor").isContentEditable = true;
		const delivered = (id, wanted, got) => isDelivered($("#" + id), wanted, got)`)
	for want, cases := range map[bool][][3]string{
		true: {
			{"text", "5551234", "(555) 12-34"}, {"number", "5.0", "5"}, {"email", "a@é.test", "a@xn--9ca.test"},
			{"area", "a\r\nb", "a\nb"}, {"editor", "a b\r\nc", "a\u00a0b\nc\u200b"},
			{"text", "1250", "$1,250.00"}, {"text", "1250.5", "1.250,50 €"}, {"text", "-3", "-$3.00"},
			{"text", "2030-01-31", "31/01/2030"}, {"text", "2030-01-31", "Thu, Jan 31st, 2030"},
			{"text", "2030-01-31 13:45", "1/31/2030 1:45 PM"},
		},
		false: {
			{"text", "abcdef", "abc"}, {"text", "12", "123"}, {"text", "-12", "12"}, {"text", "ab", "AB"},
			{"text", "東京", "東京都"}, {"text", "a😀", "a"}, {"text", "", "-"},
			{"number", "0", ""}, {"password", "1234", "12-34"}, {"area", "a b", "a\u00a0b"},
			{"text", "1250", "$12.50"}, {"text", "007", "7"}, {"text", "€5", "$5.00"}, {"text", "5", "5k"},
			{"text", "2030-01-31", "Jan 30, 2030"}, {"text", "01/02/2030", "02/01/2030"},
			{"text", "2030-01-31 13:45", "2030-01-31"}, {"text", "Due 2030-01-31", "2030-01-31"},
		},
	} {
		for _, c := range cases {
			var got bool
			if err := vm.call(t, &got, "delivered", c[0], c[1], c[2]); err != nil || got != want {
				t.Errorf("%q: got %t, %v", c, got, err)
			}
		}
	}
}

func TestMatchesUrl(t *testing.T) {
	t.Parallel()
	vm := loadWorker(t, "background/actions/wait.js")
	for pattern, want := range map[string]bool{
		"/orders/": true, "shop.test/*/42": true, "**/42?tab=(1)": true, "*": true,
		"42*orders": false, "orders*orders": false, "shop.tes.": false, "/43*shop": false,
	} {
		var got bool
		if err := vm.call(t, &got, "matchesUrl", pattern, "https://shop.test/orders/42?tab=(1)"); err != nil || got != want {
			t.Errorf("%q gave %t, %v", pattern, got, err)
		}
	}
}
