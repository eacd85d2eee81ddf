// The "This tab" card: sharing the current tab, and taking it back.

import { NO_TAB, ownerOf, whyOutOfReach } from "./current-tab.js";
import { find, onPress, say, setText, syncChildren } from "./dom.js";
import { onGrant } from "./grant.js";
import { hostLabel, oneLine, sessionLabel, titleLabel } from "./labels.js";
import { askWorker } from "./worker-client.js";

/** @import { PopupState, SessionView } from "../lib/popup-protocol.js" */
/** @import { CurrentTab } from "./current-tab.js" */

const NEXT_AGENT = { key: "", label: "Next agent to ask" };

const choice = find("#share-session", HTMLSelectElement);
const shareButton = find("#share", HTMLButtonElement);
const takeBackButton = find("#take-back", HTMLButtonElement);
const message = find("#share-message", HTMLElement);

/** @type {CurrentTab | null} */
let shownTab = null;

/** @param {SessionView[]} sessions */
function renderChoice(sessions) {
  const agents = sessions.filter((session) => !session.own);
  const options = agents.map((session) => {
    const label = sessionLabel(session);
    const hasNamesake = agents.some((other) => other !== session && sessionLabel(other) === label);
    return { key: session.key, label: hasNamesake ? `${label} (${oneLine(session.id)})` : label };
  });
  const chosen = choice.value;
  syncChildren(
    choice,
    [NEXT_AGENT, ...options],
    ({ key }) => new Option("", key),
    (option, { label }) => setText(option, label),
  );
  if (choice.value !== chosen && choice.checkVisibility()) {
    say(message, "The session that you chose has ended. Check the choice before you share.", "bad");
  }
}

/**
 * @param {ReturnType<typeof ownerOf>} owner
 */
function describeOwner(owner) {
  if (owner === null) {
    return "No agent can see this tab.";
  }
  if (owner === "next agent") {
    return "Shared with the next agent to ask.";
  }
  return `Used by “${sessionLabel(owner)}”.`;
}

/**
 * @param {PopupState} state
 * @param {CurrentTab | null} tab
 */
function whyNotShareable(state, tab) {
  if (!tab) {
    return NO_TAB;
  }
  if (state.link.status === "unpaired") {
    return "Pair this browser under Connection before you share a tab.";
  }
  return whyOutOfReach(tab);
}

/**
 * @param {PopupState} state
 * @param {CurrentTab | null} tab
 */
export function renderSharing(state, tab) {
  if (tab?.id !== shownTab?.id) {
    say(message, "");
  }
  shownTab = tab;
  const owner = tab && ownerOf(state, tab.id);
  const obstacle = owner ? "" : whyNotShareable(state, tab);
  find("#current-tab", HTMLElement).hidden = !tab;
  setText(find("#current-title", HTMLElement), tab ? titleLabel(tab) : "");
  setText(find("#current-host", HTMLElement), tab ? hostLabel(tab) : "");
  setText(find("#current-note", HTMLElement), obstacle || describeOwner(owner));
  find("#share-controls", HTMLElement).hidden = Boolean(owner || obstacle);
  takeBackButton.hidden = !owner;
  renderChoice(state.sessions);
}

/** @param {() => Promise<void>} refresh */
export function mountSharing(refresh) {
  choice.addEventListener("change", () => say(message, ""));
  onGrant(shareButton, message, async () => {
    if (shownTab) {
      await askWorker({ type: "share", tabId: shownTab.id, session: choice.value || null });
      await refresh();
      takeBackButton.focus();
    }
  });
  onPress(takeBackButton, message, async () => {
    if (shownTab) {
      await askWorker({ type: "unshare", tabId: shownTab.id });
      await refresh();
      shareButton.focus();
    }
  });
}
