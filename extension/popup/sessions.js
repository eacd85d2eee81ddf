// The list of sessions, each with the tabs that it owns.

import { find, fromTemplate, onPress, setText, syncChildren } from "./dom.js";
import { onGrant } from "./grant.js";
import { hostLabel, sessionLabel, titleLabel } from "./labels.js";
import { mountSessionControls, renderSessionControls } from "./session-controls.js";
import { askWorker } from "./worker-client.js";

/** @import { PopupState, SessionView, TabView } from "../lib/popup-protocol.js" */

/** @typedef {{key: string, name: string, id: string, note: string, tabs: TabView[], agent?: SessionView}} Card */

const list = find("#sessions", HTMLElement);
const message = find("#sessions-message", HTMLElement);
const pauseNewSwitch = find("#pause-new", HTMLButtonElement);

/**
 * @param {PopupState} state
 * @returns {Card[]}
 */
function cardsOf({ sessions, waiting }) {
  /** @type {Card[]} */
  const cards = sessions
    .filter((session) => !session.own || session.tabs.length > 0)
    .map((session) => ({
      key: session.key,
      name: sessionLabel(session),
      id: session.id,
      note: session.scopes.join(", "),
      tabs: session.tabs,
      ...(!session.own && { agent: session }),
    }));
  if (waiting.length > 0) {
    cards.unshift({ key: "", name: "Next agent to ask", id: "", note: "waiting", tabs: waiting });
  }
  return cards;
}

/**
 * @param {number} tabId
 * @param {() => Promise<void>} refresh
 */
function createTabRow(tabId, refresh) {
  const row = fromTemplate("tab-template");
  const button = find("button", HTMLButtonElement, row);
  button.id = `take-back-${tabId}`;
  onPress(button, message, async () => {
    const position = [...list.querySelectorAll(".session-tab")].indexOf(row);
    await askWorker({ type: "unshare", tabId });
    await refresh();
    const remaining = [...list.querySelectorAll(".session-tab")];
    (remaining[position] ?? remaining.at(-1))?.querySelector("button")?.focus();
  });
  return row;
}

/**
 * @param {HTMLElement} row
 * @param {TabView} tab
 */
function updateTabRow(row, tab) {
  const source = tab.shared ? "shared by you" : "opened by agent";
  setText(find(".tab-title", HTMLElement, row), titleLabel(tab));
  setText(find(".tab-host", HTMLElement, row), `${hostLabel(tab)} · ${source}`);
  find("button", HTMLButtonElement, row).ariaLabel = `Take back ${titleLabel(tab)}`;
}

/**
 * @param {PopupState} state
 * @param {() => Promise<void>} refresh
 */
export function renderSessions(state, refresh) {
  const cards = cardsOf(state);
  pauseNewSwitch.ariaChecked = String(state.pauseNew);
  // It stays until the popup closes, so that it can be switched back on.
  find("#pause-new-card", HTMLElement).hidden &&= !state.pauseNew;
  find("#no-sessions", HTMLElement).hidden = cards.length > 0;
  syncChildren(
    list,
    cards,
    (card) => {
      const element = fromTemplate("session-template");
      find(".session-controls", HTMLElement, element).hidden = !card.agent;
      mountSessionControls(element, card.key, refresh);
      return element;
    },
    (element, card) => {
      if (card.agent) {
        renderSessionControls(element, card.agent, state.stopped);
      }
      const name = find(".session-name", HTMLElement, element);
      setText(name, card.name);
      name.title = card.id;
      setText(find(".session-scopes", HTMLElement, element), card.note);
      syncChildren(
        find(".session-tabs", HTMLElement, element),
        card.tabs.map((tab) => ({ ...tab, key: String(tab.id) })),
        (tab) => createTabRow(tab.id, refresh),
        updateTabRow,
      );
    },
  );
}

/** @param {() => Promise<void>} refresh */
export function mountSessions(refresh) {
  onGrant(pauseNewSwitch, message, () =>
    askWorker({ type: "setOptions", pauseNew: pauseNewSwitch.ariaChecked !== "true" }).then(refresh),
  );
}
