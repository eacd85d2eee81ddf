// The Connection view: pairing, following the daemon to another address, and unpairing.

import { DEFAULT_RELAY_BASE_URL, normalizeRelayBaseUrl } from "../lib/settings.js";
import { find, onPress, readField, say, setText } from "./dom.js";
import { Draft } from "./draft.js";
import { focusViewButton, showView } from "./views.js";
import { askWorker } from "./worker-client.js";

/** @import { LinkView } from "../lib/popup-protocol.js" */

const address = find("#relay-address", HTMLInputElement);
const code = find("#pairing-code", HTMLInputElement);
const browserName = find("#browser-name", HTMLInputElement);
const pairButton = find("#pair", HTMLButtonElement);
const reconnectButton = find("#reconnect", HTMLButtonElement);
const message = find("#connection-message", HTMLElement);
const unpairOffer = find("#unpair-offer", HTMLElement);
const unpairQuestion = find("#unpair-question", HTMLElement);
const unpairButton = find("#unpair", HTMLButtonElement);
const keepButton = find("#unpair-cancel", HTMLButtonElement);
const addressDraft = new Draft(address);

let pairingUnderWay = false;
let shownStatus = "";

/** Enter presses the form's first submit button. In the address box, with no code typed, it means Reconnect. */
function chooseDefaultButton() {
  const onlyAddress = document.activeElement === address && code.value.trim() === "";
  const reconnects = !reconnectButton.hidden && (onlyAddress || find("#pair-fields", HTMLElement).hidden);
  reconnectButton.type = reconnects ? "submit" : "button";
}

/** @param {LinkView} link */
export function needsPairing(link) {
  return link.status === "unpaired" || link.status === "refused";
}

export function startPairing() {
  showView("connection");
  code.focus();
}

/** @param {LinkView} link */
export function renderConnection(link) {
  // The link passes through other states while a code is tried; the form must outlast a wrong code.
  if (pairingUnderWay) {
    return;
  }
  const paired = link.status !== "unpaired";
  addressDraft.follow(link.relayBaseUrl || DEFAULT_RELAY_BASE_URL);
  setText(find("#link-browser", HTMLElement), link.browserName || "Unnamed");
  setText(find("#link-version", HTMLElement), link.daemonVersion || "Not known yet");
  find("#link-facts", HTMLElement).hidden = needsPairing(link);
  find("#pair-steps", HTMLElement).hidden = paired;
  find("#pair-fields", HTMLElement).hidden = !needsPairing(link);
  reconnectButton.hidden = !paired;
  chooseDefaultButton();
  if (link.status === "connected" && message.dataset.tone === "bad" && shownStatus !== "connected") {
    say(message, "");
  }
  shownStatus = link.status;
  unpairQuestion.hidden ||= !paired;
  unpairOffer.hidden = !paired || !unpairQuestion.hidden;
}

/** @param {string} typed */
function requireCode(typed) {
  if (typed.trim() === "") {
    throw new Error('Enter the code that "relayd pair" shows.');
  }
  return typed.trim();
}

async function pair() {
  const typedAddress = address.value;
  const relayBaseUrl = readField(address, normalizeRelayBaseUrl);
  const pairingCode = readField(code, requireCode);
  const name = browserName.value.trim();
  say(message, "Pairing…");
  pairingUnderWay = true;
  try {
    await askWorker({ type: "pair", relayBaseUrl, code: pairingCode, ...(name && { name }) });
  } finally {
    pairingUnderWay = false;
  }
  addressDraft.settle(typedAddress);
  code.value = "";
  say(message, "");
}

/** @param {boolean} asking */
function askBeforeUnpairing(asking) {
  unpairQuestion.hidden = !asking;
  unpairOffer.hidden = asking;
  (asking ? keepButton : unpairButton).focus();
}

/** @param {() => Promise<void>} refresh */
export async function mountConnection(refresh) {
  address.form?.addEventListener("keydown", chooseDefaultButton);
  onPress(pairButton, message, async () => {
    await pair().finally(refresh);
    showView("agents");
    focusViewButton();
  });
  onPress(reconnectButton, message, async () => {
    const typedAddress = address.value;
    await askWorker({ type: "setAddress", relayBaseUrl: readField(address, normalizeRelayBaseUrl) });
    addressDraft.settle(typedAddress);
    await refresh();
  });
  onPress(unpairButton, message, () => askBeforeUnpairing(true));
  onPress(keepButton, message, () => askBeforeUnpairing(false));
  onPress(find("#unpair-confirm", HTMLButtonElement), message, async () => {
    await askWorker({ type: "unpair" });
    await refresh();
    startPairing();
  });
  await addressDraft.restore();
}
