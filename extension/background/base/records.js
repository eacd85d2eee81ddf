// Versioned records in chrome.storage.local.

const VERSION = 1;

/**
 * @template {object} T
 * @param {string} key
 * @param {T} empty what a missing record stands for
 * @returns {Promise<T>}
 * @throws {Error} for a record that this version cannot read, which is then left alone
 */
export async function readRecord(key, empty) {
  const record = /** @type {{version?: unknown} | undefined} */ ((await chrome.storage.local.get(key))[key]);
  if (record === undefined) return empty;
  if (record?.version !== VERSION) {
    throw new Error(
      `The stored record ${key} is damaged or from a newer relayd. Run "relayd extension" with the newest relayd, and reload the extension.`,
    );
  }
  return { ...empty, ...record };
}

/**
 * @param {string} key
 * @param {object} record
 */
export function writeRecord(key, record) {
  return chrome.storage.local.set({ [key]: { ...record, version: VERSION } });
}
