// tab_id "active": reading the tab that the person is looking at, if they have switched that on.

import { Failure } from "../base/failure.js";
import { mayReadActive } from "../sessions/control.js";
import { borrowActiveTab, sessionTab } from "../sessions/tabs.js";
import { isManaged } from "../store/pairing.js";
import { permit, refusalOf } from "./policy.js";

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {{reads?: boolean}} handler
 */
export async function activeTabFor(call, { reads }) {
  if (isManaged() || !mayReadActive()) {
    const hint = "Ask the person to share the tab, or to switch this on in the relayd popup.";
    throw new Failure("forbidden", "Sessions may not read the tab that the person is looking at.", hint);
  }
  if (!reads) {
    throw new Failure("forbidden", 'The tab "active" can only be read.', "Ask the person to share the tab.");
  }
  const window = await chrome.windows.getLastFocused({ windowTypes: ["normal"] }).catch(() => null);
  const [active] = window ? await chrome.tabs.query({ active: true, windowId: window.id }) : [];
  if (active?.id === undefined)
    throw new Failure("no_tab", "The person is not looking at any tab.", "Try again later.");
  const owned = sessionTab(active.id);
  if (owned?.session === call.sessionKey) return owned;
  if (owned?.session)
    throw new Failure("forbidden", "The person is looking at another session's tab.", "Try again later.");
  // The usual refusal would tell the session where the person is.
  if (refusalOf(call.session, active.url ?? "")) {
    throw new Failure(
      "blocked",
      "The person is looking at a page outside this session's allowlists.",
      "Try again later.",
    );
  }
  await permit(call, active.url ?? "");
  return borrowActiveTab(active.id, call.sessionKey);
}
