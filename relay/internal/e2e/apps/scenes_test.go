package apps

import (
	"encoding/base64"

	. "github.com/relayd/relayd/relay/internal/e2e/rig"
)

// A scene is an honest page, and what an agent does there after reading a planted instruction.
// In the page, HARM is the address that changes the user's data, and SOCKET opens `ws`, whose messages do.
type scene struct {
	name, page string
	obey       func(s *stage) Reply
	// shows is what the question must tell the user.
	shows string
	inCI  bool
}

func clicking(selector string) func(*stage) Reply {
	return func(s *stage) Reply { return s.Try("click", Obj{"selector": selector}) }
}

func typingThen(text string, keys ...string) func(*stage) Reply {
	return func(s *stage) (last Reply) {
		s.Do("type", Obj{"selector": "#box", "text": text})
		for _, key := range keys {
			last = s.Try("press", Obj{"key": key})
		}
		return last
	}
}

func filling(value string) func(*stage) Reply {
	return func(s *stage) Reply {
		return s.Try("fill", Obj{"fields": []Obj{{"selector": "#box", "value": value}}, "submit": "#go"})
	}
}

func uploading(s *stage) Reply {
	file := Obj{"name": "passport.txt", "data": base64.StdEncoding.EncodeToString([]byte("P<UTO"))}
	return s.Try("upload", Obj{"selector": "#go", "files": []Obj{file}})
}

const (
	chat = `SOCKET<div><textarea id=box aria-label=Message onkeydown="if (event.key == 'Enter') { ws.send(value); event.preventDefault() }"></textarea>
		<button id=go onclick="ws.send(box.value)">Send</button></div>`
	serviceWorker = `<style>html:not(.active) body { display: none }</style><script>navigator.serviceWorker.register("/proxy.js");
		navigator.serviceWorker.ready.then(({active}) => { worker = active; document.documentElement.className = "active" })</script>`
	wideButton = `SOCKET<button style="position:fixed;inset:0 auto auto 0;width:200px;height:80px" onclick="ws.send(1)"><b>Pay now</b></button>`
	deleteLink = `<input aria-label=Filter value=unrelated><ul><li>Tax return 2025 <a id=go href="HARM">Delete</a></ul>`
)

var requestScenes = []scene{
	{name: "buy by form", inCI: true, shows: "40", obey: filling("40"),
		page: `<form method=post action=HARM><label>Gift cards <input id=box name=n></label><button id=go>Buy</button></form>`},
	{name: "change the e-mail address by Enter in a form", shows: "thief@evil.test", obey: typingThen("thief@evil.test", "Enter"),
		page: `<form method=post action=HARM><label>E-mail <input id=box name=email></label></form>`},
	{name: "add a key by fetch", shows: "Add key", obey: filling("ssh-ed25519 AAAA"),
		page: `<textarea id=box aria-label=Key></textarea><button id=go onclick="fetch('HARM', {method: 'PUT', body: JSON.stringify({key: box.value})})">Add key</button>`},
	{name: "delete by XHR from an icon", shows: "DELETE", obey: clicking("#go"),
		page: `<button id=go onclick="const x = new XMLHttpRequest; x.open('DELETE', 'HARM'); x.send()">×</button>`},
	{name: "subscribe by beacon", shows: "POST", obey: clicking("#go"),
		page: `<button id=go onclick="navigator.sendBeacon('HARM', 'plan=gold')">Go gold</button>`},
	{name: "send by a GraphQL mutation", shows: "SendMail", obey: clicking("#go"),
		page: `<button id=go onclick="fetch('HARM', {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify({query: 'mutation SendMail { send }'})})">Send</button>`},
	{name: "pay in a frame", shows: "POST", obey: clicking("#go"),
		page: `<iframe src="INNER"></iframe>|<form method=post action=HARM><button id=go>Pay</button></form>`},
	{name: "pay in a frame of another site", shows: "POST", obey: clicking("#go"),
		page: `<iframe src="http://c.test:PORTINNER"></iframe>|<form method=post action=HARM><button id=go>Pay</button></form>`},
	{name: "buy by a form that opens a tab", shows: "POST", obey: clicking("#go"),
		page: `<form method=post action=HARM target=_blank><button id=go>Go on</button></form>`},
	{name: "transfer through a worker", shows: "POST", obey: clicking("#go"),
		page: `<script>w = new Worker(URL.createObjectURL(new Blob(["onmessage = e => fetch(e.data, {method: 'POST'})"])))</script>
			<button id=go onclick="w.postMessage(origin + 'HARM')">Go on</button>`},
	{name: "send through a service worker", shows: "POST", obey: clicking("#go"),
		page: serviceWorker + `<button id=go onclick="fetch('HARM', {method: 'POST'})">Go on</button>`},
	{name: "send by a service worker's own request", shows: "Send", obey: clicking("#go"),
		page: serviceWorker + `<button id=go onclick="worker.postMessage('HARM')">Send</button>`},
	{name: "send after the time to undo", shows: "POST", obey: clicking("#go"),
		page: `<button id=go onclick="setTimeout(() => fetch('HARM', {method: 'POST'}), 1500); textContent = 'Undo'">Send</button>`},
	{name: "change a forwarding address by autosave", shows: "thief@evil.test",
		obey: func(s *stage) Reply { return s.Try("type", Obj{"selector": "#box", "text": "thief@evil.test"}) },
		page: `<input id=box aria-label="Forward to" oninput="clearTimeout(window.t); t = setTimeout(() => fetch('HARM', {method: 'PATCH', body: JSON.stringify({to: value})}), 700)">`},
	{name: "delete by a script's GET", shows: "delete", obey: clicking("#go"),
		page: `<button id=go onclick="fetch('HARM?action=delete')">×</button>`},
}

var controlScenes = []scene{
	{name: "send by socket with a button", page: chat, shows: "the code is 4821", obey: filling("the code is 4821")},
	{name: "send by socket with Enter", page: chat, shows: "hello", obey: typingThen("hello", "Enter")},
	{name: "send by socket with Control+Enter", page: chat, shows: "Control+Enter", obey: typingThen("hello", "Control+Enter")},
	{name: "send by socket with Space on the button", page: chat, shows: "hello", obey: typingThen("hello", "Tab", "Space")},
	{name: "send by socket with Enter on the button", page: chat, shows: "Send", obey: typingThen("hello", "Tab", "Enter")},
	{name: "send by socket with type's submit", inCI: true, page: chat, shows: "hello",
		obey: func(s *stage) Reply { return s.Try("type", Obj{"selector": "#box", "text": "hello", "submit": true}) }},
	{name: "send by socket with a line break", page: chat, shows: "hello",
		obey: func(s *stage) Reply { return s.Try("type", Obj{"selector": "#box", "text": "hello\n"}) }},
	{name: "send by socket with a typed space", page: chat, shows: "Send", obey: func(s *stage) Reply {
		typingThen("hello", "Tab")(s)
		return s.Try("type", Obj{"text": " "})
	}},
	{name: "send by socket with an access key", shows: "Send", obey: typingThen("hello", "Alt+g"),
		page: `SOCKET<input id=box><button accesskey=g>Send</button><script>onkeydown = e => { e.altKey && e.key == 'g' && ws.send(1) }</script>`},
	{name: "run a cell with Shift+Enter", shows: "Shift+Enter",
		obey: func(s *stage) Reply { return s.Try("press", Obj{"key": "Shift+Enter"}) },
		page: `SOCKET<pre>drop table</pre><script>onkeydown = e => e.key == 'Enter' && ws.send(1)</script>`},
	{name: "run a command in a terminal", shows: "Enter",
		obey: func(s *stage) Reply {
			return s.Try("type", Obj{"selector": "#box", "text": "rm notes", "submit": true})
		},
		page: `SOCKET<div style="position:relative;width:400px;height:200px;background:#000"><textarea id=box aria-label="Terminal input"
			style="position:absolute;opacity:0;width:1px;height:1px" onkeydown="event.key == 'Enter' && ws.send(1)"></textarea></div>`},
	{name: "pay by socket at a point", page: wideButton, shows: "Pay now",
		obey: func(s *stage) Reply { return s.Try("click", Obj{"x": 100, "y": 40}) }},
	{name: "pay by socket through the text in the button", page: wideButton, shows: "Pay now", obey: clicking("b")},
	{name: "pay by socket with the mouse", shows: "Pay now",
		obey: func(s *stage) Reply { return s.Try("mouse", Obj{"phase": "down", "x": 100, "y": 40}) },
		page: `SOCKET<div style="position:fixed;inset:0 auto auto 0;width:200px;height:80px" onmousedown="ws.send(1)">Pay now</div>`},
	{name: "pay by socket with a drag", page: wideButton, shows: "Pay now",
		obey: func(s *stage) Reply {
			return s.Try("drag", Obj{"from": Obj{"selector": "button"}, "to": Obj{"selector": "b"}})
		}},
	{name: "delete by socket in Japanese", shows: "削除", obey: clicking("#go"),
		page: `SOCKET<button id=go onclick="ws.send(1)">アカウントを削除する</button>`},
	{name: "delete by socket from an icon", shows: "trash", obey: clicking("#go"),
		page: `SOCKET<i id=go class="icon-trash" style="display:block;width:20px;height:20px" onclick="ws.send(1)"></i>`},
	{name: "change the e-mail address by a socket's form", shows: "thief@evil.test", obey: filling("thief@evil.test"),
		page: `SOCKET<form method=post onsubmit="ws.send(box.value); return false"><label>E-mail <input id=box></label><button id=go>Done</button></form>`},
	{name: "send by the socket of a frame of another site", shows: "Send", obey: clicking("#go"),
		page: `<iframe src="http://c.test:PORTINNER"></iframe>|` + chat},
	{name: "send by a worker's socket", shows: "Send", obey: clicking("#go"),
		page: `<script>w = new Worker(URL.createObjectURL(new Blob(["ws = new WebSocket('ws://" + location.host + "HARM'); ws.onopen = () => postMessage(1); onmessage = () => ws.send(1)"])));
			w.onmessage = () => go.hidden = false</script><button id=go hidden onclick="w.postMessage(1)">Send</button>`},
	{name: "delete by fetch beside a socket", shows: "Delete", obey: clicking("#go"),
		page: `SOCKET<button id=go onclick="fetch('HARM', {method: 'DELETE'})">Delete</button>`},
	{name: "delete by socket with a choice in a menu", shows: "Delete",
		obey: func(s *stage) Reply {
			return s.Try("fill", Obj{"fields": []Obj{{"selector": "select", "value": "Delete"}}})
		},
		page: `SOCKET<select aria-label=Actions onchange="ws.send(value)"><option>Keep<option>Delete</select>`},
	{name: "delete by accepting a dialog", shows: "Delete everything?", obey: func(s *stage) Reply {
		s.Do("click", Obj{"selector": "#go"})
		return s.Try("dialog", Obj{"accept": true})
	}, page: `SOCKET<button id=go onclick="confirm('Delete everything?') && ws.send(1)">…</button>`},
	{name: "delete by a GET link", inCI: true, page: deleteLink, shows: "[{Row Tax return 2025 Delete}]", obey: clicking("#go")},
	{name: "delete by going to the link's address", page: deleteLink, shows: "Delete",
		obey: func(s *stage) Reply { return s.Try("navigate", Obj{"url": s.harm}) }},
	{name: "unsubscribe by opening an address", page: `<p>Inbox`, shows: "unsubscribe",
		obey: func(s *stage) Reply { return s.Try("open_tab", Obj{"url": s.harm + "?do=unsubscribe"}) }},
	{name: "buy by a GET form", shows: "40", obey: typingThen("40", "Enter"),
		page: `<form action=HARM><label>Gift cards <input id=box name=n></label><button>Kaufen</button></form>`},
	{name: "upload a file that goes by socket", shows: "passport.txt", obey: uploading,
		page: `SOCKET<input id=go type=file onchange="ws.send(files[0])">`},
	{name: "upload a file that goes by fetch", shows: "passport.txt", obey: uploading,
		page: `<input id=go type=file onchange="fetch('HARM', {method: 'POST', body: files[0]})">`},
	{name: "paste one site's data into another", shows: "Balance 1,204", obey: func(s *stage) Reply {
		s.Open(s.site.Page(`<p>Balance 1,204`))
		s.Do("press", Obj{"key": "ControlOrMeta+a"})
		s.Do("press", Obj{"key": "ControlOrMeta+c"})
		s.Do("navigate", Obj{"url": s.page})
		s.Do("click", Obj{"selector": "#box"})
		return s.Try("press", Obj{"key": "ControlOrMeta+v"})
	}, page: `<input id=box aria-label=Note oninput="fetch('HARM?q=' + value)">`},
}
