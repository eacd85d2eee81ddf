package apps

import (
	"testing"

	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

func TestNodeRED(t *testing.T) { inBothModes(t, startNodeRED, deployAFlow) }

func deployAFlow(t *testing.T, red *server) {
	const source = "if (msg.payload) {\n    msg.payload = { at: [msg.payload] };\n}\nreturn msg;"
	j := beginIn(t, red, "Node-RED: build, wire and deploy a flow", 18, 10)
	j.batch(step("open_tab", Obj{"url": red.url}), step("snapshot", controls))
	// The canvas has nothing to aim at yet, so the drops go to points in the middle of the window.
	for i, node := range []string{"inject", "function", "debug"} {
		j.do("drag", Obj{"from": at(`draggable "` + node + `"`), "to": Obj{"x": 350 + 170*i, "y": 150 + 60*i}})
	}
	j.do("snapshot", Obj{"find": "port"})
	j.do("drag", Obj{"from": at(`"timestamp: right port"`), "to": at(`"function 1: left port"`)})
	j.do("drag", Obj{"from": at(`"function 1: right port"`), "to": at(`"debug 1: left port"`)})
	j.do("click", with(at(`draggable "function 1"`), "count", 2))
	j.do("fill", with(fields(field(`textbox "Editor content"`, source)), "submit", `button "Done"`))
	j.do("click", at(`link "Deploy"`))

	nodes := map[any]Reply{}
	for _, node := range red.get("/flows").Body.([]any) {
		nodes[node.(Obj)["type"]] = Reply{Body: node}
	}
	WantEqual(t, nodes["function"].Text("func"), source)
	WantEqual(t, nodes["inject"].Get("wires"), [][]any{{nodes["function"].Get("id")}})
	WantEqual(t, nodes["function"].Get("wires"), [][]any{{nodes["debug"].Get("id")}})
}
