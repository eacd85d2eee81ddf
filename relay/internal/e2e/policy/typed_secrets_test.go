package policy

import (
	"fmt"
	"html"
	"net/http"
	"testing"

	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestWhatIsTypedInATakeOverStaysOutOfTheNextPage(t *testing.T) {
	r, popup := Asking(t)
	s := NewSite(t)
	s.HandleFunc("/answered", func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintf(w, `<!doctype html><p>You said %s, of %s.</p><p>Thanks for the answer</p><button>yes</button>
			<a href="/list?page=7">More</a>`, html.EscapeString(request.FormValue("pet")), html.EscapeString(request.FormValue("street")))
	})
	url := s.Page(`<form action=/answered><input id=pet name=pet><input id=street name=street><input id=sure name=sure>
		<input id=floor name=floor><input name=lang value=en><button>Go on</button></form>`)
	a := agentAtWork(t, r, popup, "shopping", url)
	a.Do("ask_person", Obj{"message": "Please answer the questions."})
	tab := r.Find(t, url)
	for field, text := range map[string]string{"#pet": "Rosebud", "#street": "12 Rue d'Été", "#sure": "yes", "#floor": "7"} {
		tab.Fill(t, field, text)
	}
	tab.Click(t, "button")
	tab.WaitFor(t, `document.querySelector("a")`)
	waited := a.TryAsync("wait", Obj{"person": true})
	popup.ClickAway(t, ".hand-back")

	said := (<-waited).Raw + a.Snapshot() + a.Do("read_page").Raw + a.Do("list_tabs").Raw
	WantNotIn(t, said, "Rosebud", "Rue", "sure=yes", "floor=7")
	WantIn(t, said, "pet=[masked]", "lang=en", "You said [masked], of [masked].", "Thanks for the answer", `button "yes"`, "page=7")
	WantIn(t, a.Do("navigate", Obj{"url": s.URL("a.test/answered?pet=Biscuit")}).Raw+a.Snapshot(), "pet=Biscuit", "You said Biscuit")
}
