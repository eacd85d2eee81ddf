package jstests

import "testing"

func TestRefsFollowTheirMeaning(t *testing.T) {
	t.Parallel()
	const (
		list    = `<ul><li id=one><b id=a>Atlas</b><button id=x>Delete</button><li id=two><b id=b>Comet</b><button id=y>Delete</button></ul>`
		divs    = `<div><b id=a>Atlas</b><button id=x>Delete</button></div><div><b id=b>Comet</b><button id=y>Delete</button></div>`
		lone    = `<div><b id=a>Total 3</b><button id=x>Pay</button></div><div><p>Thanks</p></div>`
		buttons = `<button id=x>Play</button><button id=y>Stop</button>`
		orders  = `<ul><li><i>1</i><b id=a>Atlas</b><i id=s>Open</i><button id=x>Delete</button><li><i>2</i><b id=b>Comet</b><i>Sent</i><button>Delete</button></ul>`
		cells   = `<ul><li><b id=a>[ ]:</b><textarea id=x aria-label=Code></textarea><i id=s>41</i><li id=two><b>[ ]:</b><textarea aria-label=Code></textarea></ul>`

		gone   = "stale_ref: Its element has left the page."
		swap   = `say("#a", "Comet"); say("#b", "Atlas")`
		reused = "stale_ref: The row that its element is in now shows something else."
	)
	for _, c := range []struct{ name, markup, change, want string }{
		{"a later snapshot", list, `written()`, "x"},
		{"an insertion", list, `$("ul").replaceChildren(document.createElement("li"), $("#two"), $("#one"))`, "x"},
		{"words added to the row", list, `$("#one").appendChild(document.createTextNode("Sold out"))`, "x"},
		{"other words beside a lone control", lone, `say("#a", "Total 4")`, "x"},
		{"a reused row", list, swap, reused + " Try y."},
		{"a reused row, seen again", list, swap + `; completePendingRefs(); written()`, reused + " Try y."},
		{"a reused row of plain divs", divs, swap, reused + " Try y."},
		{"a record that has gone", list, `say("#a", "Dune")`, reused},
		{"a removed row", list, `$("ul").replaceChildren($("#two"))`, gone},
		{"a new label in a row", list, `say("#x", "Undo")`, "x"},
		{"a new label among buttons", buttons, `say("#x", "Pause")`, "x"},
		{"a new label, seen again", buttons, `say("#x", "Pause"); written(); say("#x", "Play")`, "x"},
		{"reused buttons", buttons, `say("#x", "Stop"); say("#y", "Eject")`, `stale_ref: Its element is now button "Stop".`},
		{"one reused button of a numbered list", `<button id=x>Item 1</button><button>Item 2</button>`, `say("#x", "Item 9")`, `stale_ref: Its element is now button "Item 9".`},
		{"a reused option", `<div role=option id=x>Atlas</div><div role=option>Comet</div>`, `say("#x", "Dune")`, `stale_ref: Its element is now option "Dune".`},
		{"a reused link beside a common word", `<ul><li><a id=x href=#>Atlas</a><i>book</i><li><a href=#>Comet</a><i>book</i></ul>`, `say("#x", "Dune")`, `stale_ref: Its element is now link "Dune".`},
		{"a new status", orders, `say("#s", "Paid")`, "x"},
		{"another record at the same position", orders, `say("#a", "Dune")`, reused},
		{"another record of the same name, as the list moves", orders, `say("#s", "Paid"); say("#b", "Dune")`, reused},
		{"a cell that has run", cells, `say("#a", "[1]:"); say("#s", "42")`, "x"},
		{"a cell that has gone", cells, `$("ul").replaceChildren($("#two"))`, gone},
		{"the other of two namesakes", `<p><button id=x>Save</button></p><button id=y>Save</button>`, `written(); $("p").replaceChildren()`, gone},
	} {
		loadOutline(t, c.markup).wantString(t, c.name, `
			const say = (selector, text) => $(selector).replaceChildren(document.createTextNode(text));
			const idOf = (local) => attrOf(elementByLocalId(local), "id");
			const { local } = wireNode(itemFor($("#x")));
			`+c.change+`;
			try {
				idOf(local);
			} catch ({ code, message, likely }) {
				code + ": " + message + (likely ? " Try " + idOf(likely.local) + "." : "");
			}`, c.want)
	}
}
