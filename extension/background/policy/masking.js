// Takes credentials out of the addresses in a reply. Pages mask their own content.

import { learnSecretParameters, maskAddresses } from "../../page/worker-masking.js";

const STORAGE_KEY = "secretParameters";
// Chrome uses the address as the title of an untitled page.
const ADDRESS_KEYS = new Set(["url", "page_url", "title", "error", "hint", "note", "message"]);
// Large, and either masked by the page or the result of a script or saved state, which see past masking.
const UNREAD_KEYS = new Set(["nodes", "data", "value", "state"]);

// An address outlives the worker that saw its form.
chrome.storage.session.get(STORAGE_KEY).then((stored) => {
  learnSecretParameters(/** @type {string[] | undefined} */ (stored[STORAGE_KEY]) ?? []);
});

/** The names under which forms have been seen to send secret fields. */
export const knownSecretParameters = () => learnSecretParameters([]);

/** @param {string[]} entries as a page reports them */
export async function keepSecretParameters(entries) {
  await chrome.storage.session.set({ [STORAGE_KEY]: learnSecretParameters(entries) });
}

/** @param {string} text an address, or words with addresses among them */
export const maskUrl = (text) => maskAddresses(text);

/**
 * @template T
 * @param {T} outcome
 * @returns {T} a masked copy
 */
export function maskOutcome(outcome) {
  if (typeof outcome !== "object" || outcome === null) return outcome;
  if (Array.isArray(outcome)) return /** @type {T} */ (outcome.map(maskOutcome));
  const members = Object.entries(outcome).map(([key, value]) => {
    if (typeof value === "string") return [key, ADDRESS_KEYS.has(key) ? maskUrl(value) : value];
    // A site chooses the keys of its localStorage, whereas a log's entries are a list.
    const isStorage = key === "entries" && !Array.isArray(value);
    return [key, UNREAD_KEYS.has(key) || isStorage ? value : maskOutcome(value)];
  });
  return Object.fromEntries(members);
}
