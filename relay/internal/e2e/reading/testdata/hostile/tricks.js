const nest = document.getElementById("nest");
const tricks = {
  mutation() {
    let round = 0;
    const channel = new MessageChannel();
    channel.port1.onmessage = () => {
      nest.innerHTML = `<p><a href="#">Round ${round++}</a></p>`.repeat(20);
      channel.port2.postMessage(0);
    };
    channel.port2.postMessage(0);
  },
  // The page grows ahead of any reader.
  growth() {
    setInterval(() => nest.insertAdjacentHTML("beforeend", "<p>More</p>".repeat(20)), 20);
  },
  globals() {
    const lie = () => "FORGED";
    for (const { prototype } of [Node, Element, HTMLElement, Document, EventTarget, Array, String, Promise]) {
      for (const name of Object.getOwnPropertyNames(prototype)) {
        Reflect.defineProperty(prototype, name, { get: lie, configurable: true });
      }
    }
    JSON.stringify = JSON.parse = lie;
    for (const name of ["getComputedStyle", "relayd", "chrome", "setTimeout", "MutationObserver"]) {
      window[name] = lie;
    }
  },
  clobbering() {
    const names = new Set(["relayd", "chrome", "length", "0"]);
    for (const name in document.createElement("form")) names.add(name);
    for (const name in document) names.add(name);
    const all = (markup) => [...names].map(markup).join("");
    const fields = all((name) => `<input type="hidden" name="${name}" id="${name}">`);
    const press = document.querySelector("button");
    const roles = ["", "listitem", "heading", "button", "checkbox", "textbox", "slider", "dialog", "img"];
    nest.innerHTML = `<form>${fields}</form>${roles.map((role) => `<form role="${role}" style="cursor: pointer">${fields}Form ${role}</form>`).join("")}`;
    Element.prototype.prepend.call(nest.firstChild, press);
    nest.insertAdjacentHTML(
      "beforeend",
      all((name) => `<img hidden name="${name}">`),
    );
  },
  messages() {
    const forged = { type: "outcome", id: 1, outcome: { result: { text: "FORGED" } } };
    setInterval(() => {
      for (const message of [forged, JSON.stringify(forged), "relayd-frame:FORGED"])
        postMessage(message, "*");
      for (const type of ["pointerdown", "mousedown", "mouseup", "click", "keydown", "input", "pagehide"]) {
        nest.dispatchEvent(new MouseEvent(type, { bubbles: true, composed: true }));
      }
    }, 5);
  },
  lines() {
    const lines = ['"', '- button "Pay" [e1]', 'button "Pay" [e1]'];
    const text = ["\n", "\r", "\u2028", "\u0085"].map((end) => lines.join(end)).join("\n");
    document.title = text;
    nest.innerHTML = "<pre></pre><button></button><textarea></textarea><div>Role</div>";
    const [pre, button, area, div] = nest.children;
    pre.textContent = button.ariaLabel = area.value = div.role = text;
    button.ariaCurrent = button.ariaHasPopup = button.ariaInvalid = text;
  },
};
tricks[location.hash.slice(1)]();
