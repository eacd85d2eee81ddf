// Chrome hides a new extension's icon, and with it the badge that says that an agent is waiting.

import { find } from "./dom.js";

export async function mountPinning() {
  const { isOnToolbar } = await chrome.action.getUserSettings();
  find("#pin-hint", HTMLElement).hidden = isOnToolbar;
}
