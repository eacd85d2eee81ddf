// Questions about writes in the live view. Whatever comes from there has passed through the daemon, which is not
// trusted with consent in a user's own browser: there the view can say no, and nothing else.

import { withdrawStandingAnswer, writeModeOf, writeSettings } from "../../sessions/write-modes.js";
import { answerWriteQuestion, writeQuestions } from "../../sessions/write-questions.js";
import { isManaged } from "../../store/pairing.js";

/**
 * @typedef {import("../../../lib/popup-protocol.js").WriteQuestionView} WriteQuestionView
 * @typedef {{op: string, session: string, question?: string, revision?: number, answer?: string, site?: string,
 *   rule?: string}} WriteOperation
 */

/**
 * A request can carry what the session may not see, such as a hidden field's token, and the picture is not masked.
 * @param {WriteQuestionView} question
 * @param {boolean} mayReadPage
 * @returns {WriteQuestionView}
 */
function withoutPrivateParts({ picture: _picture, control, fields, ...question }, mayReadPage) {
  return {
    ...question,
    rules: [],
    path: "",
    control: mayReadPage ? control : undefined,
    fields: mayReadPage ? fields.map(({ label }) => ({ label, value: "(in the popup)" })) : [],
    fieldsLeftOut: question.fieldsLeftOut + (mayReadPage ? 0 : fields.length),
  };
}

/**
 * @param {import("../../store/grants.js").Session} session
 * @param {string | undefined} readableTabId the tab that the view shows, if it shows one
 */
export function describeWrites(session, readableTabId) {
  const questions = writeQuestions().filter((question) => question.session === session.key);
  if (isManaged()) {
    const standing = writeModeOf(session, "") === "ask" ? writeSettings().standing : [];
    return { takesYes: true, questions, standing };
  }
  const shown = questions.map((question) => withoutPrivateParts(question, question.tabId === readableTabId));
  return { takesYes: false, questions: shown, standing: [] };
}

/** @param {WriteOperation} operation */
export const concernsWrites = ({ op }) => op === "answer_write" || op === "withdraw_standing";

/** @param {WriteOperation} operation */
export async function operateOnWrites({
  op,
  session,
  question: id = "",
  revision = 0,
  answer,
  site = "",
  rule = "",
}) {
  if (!isManaged() && (op !== "answer_write" || answer !== "no"))
    throw new Error("a user's browser takes only a no from the live view; use its popup");
  if (op === "withdraw_standing") return withdrawStandingAnswer({ site, rule });
  if (!writeQuestions().some((open) => open.id === id && open.session === session))
    throw new Error("the question is closed already");
  return answerWriteQuestion({
    id,
    revision,
    answer: answer === "once" || answer === "always" ? answer : "no",
  });
}
