package rig

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
)

const UploadPage = `<p id=out></p>
	<input id=visible type=file multiple onchange="report(this.files)">
	<input id=hidden type=file hidden onchange="report(this.files)">
	<label id=label for=hidden>Attach</label>
	<button id=opener onclick="document.getElementById('hidden').click()">Choose</button>
	<button id=detached onclick="const i = document.createElement('input'); i.type = 'file'; i.onchange = () => report(i.files); i.click()">Pick</button>
	<div id=zone ondragover="event.preventDefault()" ondrop="event.preventDefault(); report(event.dataTransfer.files)">Drop here</div>
	<input id=off type=file disabled><button id=idle>Idle</button>
	<script>async function report(files) {
		for (const file of [...files]) {
			const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
			out.append([file.name, file.type, [...hash].map(b => b.toString(16).padStart(2, "0")).join("")].join(" ") + " ");
		}
	}</script>`

const PressCounterPage = `<button onclick="requestAnimationFrame(() => this.textContent = 'Pressed ' + ++n)">Go</button><input><script>let n = 0</script>`

const TallPage = `<body style="margin:0; height:20000px">
	<div id="red" style="position:absolute; left:100px; top:50px; width:200px; height:100px; background:#f00"></div>
	<div id="blue" style="position:absolute; left:40px; top:19000px; width:300px; height:600px; background:#00f"></div>`

// RandomUpload gives a file, and what uploadPage shows once it has that file.
func RandomUpload(name string, size int) (file Obj, report string) {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return Obj{"name": name, "mime_type": "image/png", "data": data}, fmt.Sprintf("%s image/png %x", name, sha256.Sum256(data))
}

func (a *Agent) PressCounter(want string) {
	a.T.Helper()
	a.Do("click", Obj{"selector": "button"})
	a.Do("wait", Obj{"text": want})
}
