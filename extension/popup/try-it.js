// The "Try it" view: its buttons, and the request, reply or preview that they lead to.

import { normalizeTypedUrl } from "../lib/url.js";
import { find, onPress, readField, say } from "./dom.js";
import { captureCurrentTabContext, dispatchOnTrialTab, dispatchRelayAction } from "./relay-actions.js";
import { askWorker } from "./worker-client.js";

/** @import { TabCapture } from "../lib/popup-protocol.js" */
/** @import { Exchange } from "./relay-actions.js" */

const PREVIEW_CHARACTERS = 400;

const address = find("#try-url", HTMLInputElement);
const selector = find("#try-selector", HTMLInputElement);
const message = find("#try-message", HTMLElement);
const buttons = find("#try", HTMLElement).querySelectorAll("button");

/** @param {{preview?: string, request?: string, reply?: string}} texts Boxes without a text are hidden. */
function showOutput(texts) {
  for (const name of /** @type {const} */ (["preview", "request", "reply"])) {
    find(`#try-${name}`, HTMLTextAreaElement).value = texts[name] ?? "";
    find(`#try-${name}-box`, HTMLElement).hidden = !texts[name];
  }
}

/** @param {Exchange} exchange */
function showExchange({ url, request, status, reply }) {
  showOutput({
    request: `POST ${new URL(url).pathname}\n${JSON.stringify(request)}`,
    reply: `HTTP ${status}\n${JSON.stringify(reply, null, 2)}`,
  });
  if (reply.success === true) {
    const next =
      request.action === "open_tab" ? " Send snapshot and Capture selection now read that tab." : "";
    say(message, `${request.action} succeeded.${next}`, "good");
    return;
  }
  if (reply.code === "approval_pending") {
    say(message, "The tab went on to another site. Answer the question above, and then send a snapshot.");
    return;
  }
  const lines = [`${request.action} failed (${reply.code ?? `HTTP ${status}`}).`, reply.error, reply.hint];
  say(message, lines.filter(Boolean).join("\n"), "bad");
}

/** @param {string} text */
function excerpt(text) {
  const characters = [...text];
  return characters.length > PREVIEW_CHARACTERS
    ? `${characters.slice(0, PREVIEW_CHARACTERS).join("")}…`
    : text;
}

/**
 * @param {string} text
 * @param {boolean} truncated
 */
function sizeOf(text, truncated) {
  const bytes = new TextEncoder().encode(text).length;
  return `${bytes.toLocaleString("en")} bytes${truncated ? ", cut at the cap" : ""}`;
}

/** @param {TabCapture} capture */
function showCapture(capture) {
  const lines = [
    `Title:    ${excerpt(capture.title)}`,
    `Address:  ${excerpt(capture.page_url)}`,
    `DOM:      ${sizeOf(capture.dom_snapshot, capture.dom_truncated)}`,
    `Text:     ${sizeOf(capture.visible_text, capture.visible_text_truncated)}`,
    `Selected: ${excerpt(capture.selected_text) || "(nothing)"}`,
    "",
    excerpt(capture.visible_text),
  ];
  showOutput({ preview: lines.join("\n") });
  say(message, "Captured. Nothing left the browser.", "good");
}

/** @param {string} typed */
function requireAddress(typed) {
  if (typed.trim() === "") {
    throw new Error("Enter an address to open, such as example.com.");
  }
  return normalizeTypedUrl(typed);
}

/** @type {chrome.runtime.Port | undefined} */
let port;

/** The worker gives the trial's tabs back when this port ends with the popup. */
function tieTabsToPopup() {
  if (port) {
    return;
  }
  port = chrome.runtime.connect({ name: "try-it" });
  port.onDisconnect.addListener(() => {
    port = undefined;
  });
}

/**
 * One trial runs at a time: a second would give the tab back while the first still needs it.
 *
 * @param {string} buttonId
 * @param {() => Promise<void>} trial
 */
function offer(buttonId, trial) {
  onPress(find(`#${buttonId}`, HTMLButtonElement), message, async () => {
    tieTabsToPopup();
    showOutput({});
    say(message, "Working…");
    for (const button of buttons) {
      button.ariaDisabled = "true";
    }
    try {
      await trial();
      message.scrollIntoView({ block: "start" });
    } finally {
      for (const button of buttons) {
        button.ariaDisabled = null;
      }
    }
  });
}

export function mountTryIt() {
  offer("try-capture", async () => showCapture(await captureCurrentTabContext()));
  offer("try-open-tab", async () => {
    const url = readField(address, requireAddress);
    await askWorker({ type: "approveTrial", address: url });
    showExchange(await dispatchRelayAction("open_tab", { url }));
  });
  offer("try-snapshot", async () => showExchange(await dispatchOnTrialTab("send_page_snapshot", {})));
  offer("try-selection", async () => {
    const typed = selector.value.trim();
    showExchange(await dispatchOnTrialTab("capture_selection", typed ? { selector: typed } : {}));
  });
}
