// The lower half of a session's card: its latest actions, and Pause, Resume and Revoke.

import { find, fromTemplate, onPress, say, setText, syncChildren } from "./dom.js";
import { onGrant } from "./grant.js";
import { hostLabel, oneLine, sessionLabel } from "./labels.js";
import { askWorker } from "./worker-client.js";

/** @import { SessionView } from "../lib/popup-protocol.js" */

const message = find("#sessions-message", HTMLElement);
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/**
 * @param {HTMLElement} card
 * @param {string} session
 * @param {() => Promise<void>} refresh
 */
export function mountSessionControls(card, session, refresh) {
  /** @param {string} name */
  const button = (name) => find(`.${name}`, HTMLButtonElement, card);
  /** @param {boolean} asking */
  const askBeforeRevoking = (asking) => {
    find(".revoke-question", HTMLElement, card).hidden = !asking;
    find(".session-buttons", HTMLElement, card).hidden = asking;
    button(asking ? "revoke-cancel" : "revoke").focus();
  };
  onPress(button("pause"), message, async () => {
    await askWorker({ type: "pause", session });
    await refresh();
    // Not Resume, or pressing the key again to be sure would undo the pause.
    find(".session-state", HTMLElement, card).focus();
  });
  onGrant(button("resume"), message, async () => {
    await askWorker({ type: "resume", session });
    await refresh();
    button("pause").focus();
  });
  onPress(button("revoke"), message, () => askBeforeRevoking(true));
  onPress(button("revoke-cancel"), message, () => askBeforeRevoking(false));
  onPress(button("revoke-confirm"), message, () => askWorker({ type: "revoke", session }).then(refresh));
}

/**
 * @param {SessionView} session
 * @param {boolean} stopped
 */
function stateLabel({ paused, awaitsAdmission, takeOver }, stopped) {
  if (awaitsAdmission) {
    return "New, and paused";
  }
  if (paused) {
    return "Paused";
  }
  if (stopped) {
    return "Stopped";
  }
  return takeOver ? "Waiting for you" : "";
}

/**
 * @param {HTMLElement} card
 * @param {SessionView} session
 * @param {boolean} stopped
 */
export function renderSessionControls(card, session, stopped) {
  setText(find(".session-state", HTMLElement, card), stateLabel(session, stopped));
  find(".pause", HTMLElement, card).hidden = session.paused;
  find(".resume", HTMLElement, card).hidden = !session.paused;
  setText(find(".resume", HTMLElement, card), session.awaitsAdmission ? "Let in" : "Resume");
  for (const button of card.querySelectorAll(".session-controls button")) {
    button.ariaDescription = sessionLabel(session);
  }
  const recent = find(".session-recent", HTMLElement, card);
  recent.hidden = session.recent.length === 0;
  syncChildren(
    recent,
    session.recent.map((entry, index) => ({ ...entry, key: String(index) })),
    () => fromTemplate("recent-template"),
    (row, { action, site, outcome, at }) => {
      setText(find("time", HTMLElement, row), clock.format(at));
      setText(find("code", HTMLElement, row), oneLine(action));
      const host = find("bdi", HTMLElement, row);
      setText(host, hostLabel({ url: site }));
      host.title = site;
      say(find(".verdict", HTMLElement, row), oneLine(outcome), outcome === "ok" ? "plain" : "bad");
    },
  );
}
