import { showTab } from "../browser/windows.js";
import { isWatched } from "../features/live-view/view.js";
import { loadIfBlocked, rememberPage } from "../features/oversight/take-over.js";
import { watchForPerson } from "../features/oversight/user-navigation.js";
import { rulesInstalled } from "../policy/network-rules.js";
import { beginTakeOver } from "../sessions/control.js";
import { isManaged } from "../store/pairing.js";

const NOBODY_WATCHES =
  "No live view is open, so nobody has seen this yet. Tell the user to run `relayd watch` and answer there.";

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {import("../sessions/session-tab.js").SessionTab} tab
 */
export async function askPerson(call, tab) {
  await rememberPage(call, tab);
  call.outlastsPause = true;
  const unattended = isManaged();
  await beginTakeOver({
    session: call.session.key,
    tabId: tab.id,
    message: call.payload.message,
    unattended,
  });
  if (unattended) return { waiting: true, note: isWatched() ? undefined : NOBODY_WATCHES };
  await Promise.all([rulesInstalled(), showTab(tab)]);
  watchForPerson(tab);
  await loadIfBlocked(tab);
  chrome.action.openPopup().catch(() => {});
  return { waiting: true };
}
