// Opens tabs, and brings them to the front.

/** @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab */

export async function createBlankTab() {
  const blank = { url: "about:blank" };
  // A browser can run with no window open.
  const created = await chrome.tabs.create({ ...blank, active: false }).catch(async () => {
    return (await chrome.windows.create({ ...blank, focused: false }))?.tabs?.[0];
  });
  if (created?.id === undefined) throw new Error("it opened no tab");
  return created.id;
}

/** @param {SessionTab} tab */
export async function showTab(tab) {
  const shown = await chrome.tabs.update(tab.chromeId, { active: true });
  if (shown) await chrome.windows.update(shown.windowId, { focused: true });
}
