// Writes in the popup: the open questions, each site's mode, and the standing answers.

import { inheritedMode } from "../lib/site-modes.js";
import { find, messageOf, say, setText, syncChildren } from "./dom.js";
import { askWorker } from "./worker-client.js";
import { createStandingRow, createWriteCard, element, showWritePicture, withCardKey } from "./write-card.js";

/** @import { PopupState, WriteMode, WriteSettings } from "../lib/popup-protocol.js" */

const MODE_LABELS = { deny: "Read only", ask: "Ask before changes", allow: "Allow changes" };

const waitingMessage = find("#waiting-message", HTMLElement);
const message = find("#writes-message", HTMLElement);

/**
 * @param {string | null} site null for every site without a mode of its own
 * @param {HTMLElement} region
 * @param {() => Promise<void>} refresh
 */
function createModeChoice(site, region, refresh) {
  const options = Object.entries(MODE_LABELS).map(([mode, label]) => new Option(label, mode));
  const select = element("select", "write-mode", ...(site ? [new Option("", "")] : []), ...options);
  select.ariaLabel = `Changes on ${site ?? "all other sites"}`;
  select.addEventListener("change", async ({ isTrusted }) => {
    const mode = /** @type {WriteMode | ""} */ (select.value) || null;
    say(region, "");
    try {
      if (isTrusted) await askWorker({ type: "setWriteMode", site, mode });
    } catch (error) {
      say(region, messageOf(error), "bad");
    }
    await refresh();
  });
  return select;
}

/**
 * @param {HTMLElement} parent
 * @param {string | null} site
 * @param {WriteSettings} writes
 */
function showMode(parent, site, { defaultMode, modes }) {
  const select = find(".write-mode", HTMLSelectElement, parent);
  if (site) {
    const inherited = inheritedMode({ defaultMode, modes }, site);
    setText(
      select.options[0],
      `${MODE_LABELS[inherited]} (${inherited === defaultMode ? "default" : "inherited"})`,
    );
  }
  const mode = site ? (modes.find((entry) => entry.site === site)?.mode ?? "") : defaultMode;
  // Setting it would move the highlight in an open menu.
  if (select.value !== mode) select.value = mode;
}

/**
 * Lets the user choose the mode where they first approve a site.
 * @param {HTMLElement} card
 * @param {string} site
 * @param {WriteSettings} writes
 * @param {() => Promise<void>} refresh
 */
export function renderModeInRequest(card, site, writes, refresh) {
  if (!card.querySelector(".write-mode")) {
    const choice = createModeChoice(site, waitingMessage, refresh);
    card.lastElementChild?.before(element("label", "row mode-row", "On this site", choice));
  }
  showMode(card, site, writes);
}

/**
 * @param {PopupState} state
 * @param {() => Promise<void>} refresh
 */
export function renderWriteQuestions({ writeQuestions }, refresh) {
  syncChildren(
    find("#write-questions", HTMLElement),
    writeQuestions.map(withCardKey),
    (question) =>
      createWriteCard(question, {
        region: waitingMessage,
        answer: async (answer) => {
          await askWorker({ type: "answerWrite", id: question.id, revision: question.revision, answer });
          await refresh();
        },
      }),
    showWritePicture,
  );
}

/**
 * The sites that the user may want to give a mode, beside those that have one.
 * @param {PopupState} state
 * @param {{url: string} | null} currentTab
 */
function listedSites({ writes, answers, sessions }, currentTab) {
  const open = [currentTab, ...sessions.flatMap(({ tabs }) => tabs)].flatMap((tab) =>
    tab && /^https?:/.test(tab.url) ? [new URL(tab.url).origin] : [],
  );
  // A mode is for one origin, which an approval of every port is not.
  const known = [
    ...writes.modes,
    ...writes.standing,
    ...answers.filter(({ allow, site }) => allow && URL.canParse(site)),
  ];
  return [...new Set([...open, ...known.map(({ site }) => site)])].sort();
}

/**
 * @param {PopupState} state
 * @param {{url: string} | null} currentTab
 * @param {() => Promise<void>} refresh
 */
export function renderWriteModes(state, currentTab, refresh) {
  const { writes } = state;
  const rows = [...listedSites(state, currentTab), null].map((site) => ({ site, key: site ?? "default" }));
  syncChildren(
    find("#write-modes", HTMLElement),
    rows,
    ({ site }) => {
      const name = element("p", "answer-site", site ?? "All other sites");
      const choice = createModeChoice(site, message, refresh);
      return element("li", "site-mode", element("div", "row mode-row", name, choice), element("ul", ""));
    },
    (row, { site }) => {
      showMode(row, site, writes);
      syncChildren(
        find("ul", HTMLElement, row),
        writes.standing
          .filter((answer) => answer.site === site)
          .map((answer) => ({ ...answer, key: answer.rule })),
        ({ site, rule }) =>
          createStandingRow(rule, message, () =>
            askWorker({ type: "withdrawStanding", site, rule }).then(refresh),
          ),
        () => {},
      );
    },
  );
}
