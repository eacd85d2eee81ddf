import { Failure } from "../base/failure.js";
import { attach, send } from "../browser/debugger.js";
import { offeredText } from "../browser/dialogs.js";
import { gateDialog } from "../input/control-gate.js";
import { observingFrames } from "../input/effect-waiter.js";
import { InputSender } from "../input/input-sender.js";
import { InputAction } from "../input/receipts.js";
import { permit } from "../policy/policy.js";
import { withdrawEvents } from "../sessions/events.js";

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {import("../sessions/session-tab.js").SessionTab} tab
 */
export async function dialog(call, tab) {
  const { accept = false, text } = call.payload;
  const url = accept ? ((await chrome.tabs.get(tab.chromeId)).url ?? "") : "";
  if (accept) await permit(call, url);
  await attach(call, tab);
  if (accept) gateDialog({ call, tab }, url, text);
  const open = tab.dialog;
  const promptText = text ?? (open ? offeredText.get(open) : undefined);
  const action = new InputAction(call, tab, new InputSender(call, tab, true), { mayCloseTab: true });
  try {
    // A blocked page cannot start to observe, so changes are known only if an action met the dialog.
    action.frames = (open && observingFrames.get(open)) ?? [];
    action.restart();
    await send(tab, "Page.handleJavaScriptDialog", { accept, promptText }).catch(() => {
      const hint = "If the tab is stuck, use `navigate history=reload`.";
      throw new Failure("no_match", "No dialog is open that relayd can answer.", hint);
    });
    call.acted = true;
    await call.until(tab, () => tab.dialog !== open || !open);
    if (!tab.dialog) withdrawEvents(tab, "dialog");
    action.facts.changed = true;
    if (accept && open?.type === "beforeunload") action.activity.announce("navigation");
    await action.settle();
    return await action.receipt();
  } finally {
    action.end();
  }
}
