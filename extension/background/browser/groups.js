// Puts a session's tabs into a tab group with its name, so that the person sees whose they are.

import { tabsOf } from "../sessions/tabs.js";
import { sessionByKey } from "../store/grants.js";
import { isManaged } from "../store/pairing.js";

const COLORS = /** @type {const} */ (["blue", "green", "purple", "cyan", "orange", "pink"]);
const NO_GROUP = -1;

/**
 * A shared tab that the person has pinned or grouped stays where it is.
 * @param {import("../sessions/session-tab.js").SessionTab} tab
 */
export async function joinGroup(tab) {
  const session = sessionByKey(tab.session);
  if (!session || session.own || isManaged()) return;
  const group = async () => {
    const now = await chrome.tabs.get(tab.chromeId);
    if (tab.gone || (tab.shared && (now.pinned || now.groupId !== NO_GROUP))) return;
    const others = await Promise.all(
      tabsOf(session.key).map(({ chromeId }) => chrome.tabs.get(chromeId).catch(() => null)),
    );
    const named = await chrome.tabGroups.query({ windowId: now.windowId });
    const own = named.find(
      ({ id, title }) => title === session.name && others.some((other) => other?.groupId === id),
    );
    const where = own ? { groupId: own.id } : { createProperties: { windowId: now.windowId } };
    const groupId = await chrome.tabs.group({ tabIds: [tab.chromeId], ...where });
    const color = COLORS[session.key.charCodeAt(0) % COLORS.length];
    if (!own) await chrome.tabGroups.update(groupId, { title: session.name, color });
    const unwatch = tab.watch(() => {
      if (!tab.gone) return;
      unwatch();
      chrome.tabs.ungroup(tab.chromeId).catch(() => {});
    });
  };
  // Windows without a tab strip have no groups, and a tab may close meanwhile.
  await navigator.locks.request("groups", group).catch(() => {});
}
