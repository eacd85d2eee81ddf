// A session's questions about writes, in the popup's own cards, and the standing answers of the managed browser.

import { part } from "./dom.js";
import { syncChildren } from "./popup/dom.js";
import { createStandingRow, createWriteCard, showWritePicture, withCardKey } from "./popup/write-card.js";

/**
 * @typedef {object} Writes
 * @property {boolean} takesYes
 * @property {import("./lib/popup-protocol.js").WriteQuestionView[]} questions
 * @property {import("./lib/popup-protocol.js").StandingAnswer[]} standing
 */

const NO_YES_HERE =
  "To allow it, open the relayd popup in that browser. Your own browser takes no yes from this page, which an agent could open too.";

/**
 * @param {HTMLElement} card the session's
 * @param {Writes | undefined} writes
 * @param {(operation: object) => void} operate
 */
export function showWrites(card, writes, operate) {
  const { takesYes = false, questions = [], standing = [] } = writes ?? {};
  const region = part(card, ".message");
  syncChildren(
    part(card, ".write-questions"),
    questions.map(withCardKey),
    (question) =>
      createWriteCard(question, {
        region,
        noYesBecause: takesYes ? undefined : NO_YES_HERE,
        answer: (answer) =>
          operate({ op: "answer_write", question: question.id, revision: question.revision, answer }),
      }),
    showWritePicture,
  );
  part(card, ".standing").hidden = standing.length === 0;
  syncChildren(
    part(card, ".standing ul"),
    standing.map((answer) => ({ ...answer, key: `${answer.site} ${answer.rule}` })),
    ({ site, rule }) =>
      createStandingRow(rule, region, () => operate({ op: "withdraw_standing", site, rule }), site),
    () => {},
  );
}
