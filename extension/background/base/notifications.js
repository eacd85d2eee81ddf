// Tells the badge, the popup and the network rules that something they follow has changed.

/** @type {(() => void)[]} */
const listeners = [];
let pending = false;
let requestsFromPages = 0;
let undeliveredSince = -1;

/** A page of the extension asks for the state as it opens, so no notice is needed before that. */
export function noteRequestFromPage() {
  requestsFromPages++;
}

/** This fails while no page of the extension is open, and takes milliseconds all the same. */
function tellPages() {
  const requests = requestsFromPages;
  if (requests === undeliveredSince) return;
  chrome.runtime.sendMessage({ type: "changed" }).catch((error) => {
    if (/Receiving end does not exist/i.test(String(error))) undeliveredSince = requests;
  });
}

/** @param {() => void} listener */
export function onChange(listener) {
  listeners.push(listener);
}

/** Changes that come close together are reported once, off the path of any action. */
export function noteChange() {
  if (pending) return;
  pending = true;
  setTimeout(() => {
    pending = false;
    for (const listener of listeners) listener();
    tellPages();
  }, 50);
}

/** @type {(() => void)[]} */
const policyListeners = [];

/** @param {() => void} listener */
export function onPolicyChange(listener) {
  policyListeners.push(listener);
}

/** For a change in who may do what, which must take effect at once. */
export function notePolicyChange() {
  for (const listener of policyListeners) listener();
  noteChange();
}
