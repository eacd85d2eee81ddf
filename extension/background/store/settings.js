// The worker's copy of the settings that the person keeps in the popup.

import { parseAllowlist } from "../../lib/allowlist.js";
import { CONFIG_KEY, loadConfig, saveConfig } from "../../lib/settings.js";
import { notePolicyChange } from "../base/notifications.js";
import { managedRelayUrl } from "./pairing.js";

let listText = "";
let address = "";
/** @type {import("../../lib/allowlist.js").Entry[]} */
let list = [];
let onListChange = () => {};

export const personList = () => list;
export const personListText = () => listText;
export const relayBaseUrl = () => managedRelayUrl() || address;

/** @param {import("../../lib/settings.js").Config} config */
function use(config) {
  address = config.relayBaseUrl;
  if (listText !== config.openTabAllowlistRaw) {
    listText = config.openTabAllowlistRaw;
    try {
      list = parseAllowlist(listText);
    } catch {
      // To skip the bad entry would be a guess at what the person meant.
      list = [];
    }
    onListChange();
  }
  notePolicyChange();
}

/** @param {() => void} listener called when the person's allowlist changes */
export async function restorePersonList(listener) {
  use(await loadConfig());
  onListChange = listener;
  chrome.storage.local.onChanged.addListener(async (changes) => {
    if (CONFIG_KEY in changes) use(await loadConfig());
  });
}

/** @param {Partial<import("../../lib/settings.js").Config>} patch */
export async function changeSettings(patch) {
  use(await saveConfig(patch));
}

/** @param {{session_id: string, token: string}} handed */
export function storePopupToken(handed) {
  return changeSettings({ sessionId: handed.session_id, relayToken: handed.token });
}
