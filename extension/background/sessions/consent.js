// The person's answers on which sites a session may use. Only the extension's own pages can give one.

import { notePolicyChange } from "../base/notifications.js";
import { readRecord, writeRecord } from "../base/records.js";
import { notePersonDid } from "../link/notices.js";
import { lineageOf, sessionByKey } from "../store/grants.js";

const KEY = "relaydConsent";
// An agent must not be able to bury a question under others.
const MAX_REQUESTS_PER_SESSION = 5;
const MAX_REQUESTS = 20;

/**
 * @typedef {import("../../lib/popup-protocol.js").GuardedScope} GuardedScope
 * @typedef {{site: string, session: string | null, scope?: GuardedScope}} Question A null session means every session, permanently.
 * @typedef {Question & {allow: boolean}} Answer
 * @typedef {Question & {session: string, at: number}} ConsentRequest
 */

/** @type {GuardedScope[]} */
const GUARDED_SCOPES = ["script", "state"];

/** @type {(a: Question, b: Question) => boolean} */
const isSameQuestion = (a, b) => a.site === b.site && a.session === b.session && a.scope === b.scope;

let consent = {
  asking: true,
  answers: /** @type {Answer[]} */ ([]),
  requests: /** @type {ConsentRequest[]} */ ([]),
};

export async function restoreConsent() {
  consent = await readRecord(KEY, consent);
}

/** @param {Partial<typeof consent>} changes */
function change(changes) {
  consent = { ...consent, ...changes };
  consent.answers = consentAnswers();
  consent.requests = consentRequests().filter(
    ({ session, site, scope }) => (consent.asking || scope) && answerFor(session, site, scope) === undefined,
  );
  notePolicyChange();
  return writeRecord(KEY, consent);
}

export const isAsking = () => consent.asking;
export const consentAnswers = () =>
  consent.answers.filter(({ session }) => session === null || sessionByKey(session));
export const consentRequests = () => consent.requests.filter(({ session }) => sessionByKey(session));

/**
 * An answer about this very session counts before one about all. For a run, a denial to it or to its caller comes first.
 * @param {string} sessionKey
 * @param {string} site
 * @param {GuardedScope} [scope]
 */
function givenAnswer(sessionKey, site, scope) {
  const about = (/** @type {string | null} */ session) =>
    consent.answers.find((answer) => isSameQuestion(answer, { session, site, scope }));
  const own = lineageOf(sessionKey).map(about);
  return (own.find((answer) => answer?.allow === false) ?? own.find(Boolean) ?? about(null))?.allow;
}

/**
 * Denying a site denies its scopes, and approving a scope approves its site. Neither works in reverse.
 * @param {string} sessionKey
 * @param {string} site
 * @param {GuardedScope} [scope]
 * @returns {boolean | undefined}
 */
export function answerFor(sessionKey, site, scope) {
  const aboutSite = givenAnswer(sessionKey, site);
  if (aboutSite === false) return false;
  if (scope) return givenAnswer(sessionKey, site, scope);
  return aboutSite ?? (GUARDED_SCOPES.some((each) => givenAnswer(sessionKey, site, each)) || undefined);
}

/**
 * @param {string} session
 * @param {string} site
 * @param {GuardedScope} [scope]
 * @returns {Promise<boolean>} false if too many questions are open already
 */
export async function requestConsent(session, site, scope) {
  const open = consentRequests();
  const own = open.filter((request) => request.session === session);
  if (own.some((request) => isSameQuestion(request, { session, site, scope }))) return true;
  if (own.length >= MAX_REQUESTS_PER_SESSION || open.length >= MAX_REQUESTS) return false;
  await change({ requests: [...open, { session, site, scope, at: Date.now() }] });
  return true;
}

/** @param {Question} question */
const answersBut = (question) => consent.answers.filter((answer) => !isSameQuestion(answer, question));

/** @param {Answer} answer */
export function recordAnswer(answer) {
  const { site, session, scope, allow } = answer;
  const forGood = allow ? "always" : "never";
  const word = session === null ? forGood : allow ? "session" : "no";
  notePersonDid("consent", { session, site, answer: scope ? `${scope}:${word}` : word });
  // A permanent denial must not be undone by an earlier approval for one session.
  const others =
    session === null && !allow ? consent.answers.filter((other) => other.site !== site) : answersBut(answer);
  return change({ answers: [...others, answer] });
}

/** @param {Question} question */
export function withdrawAnswer(question) {
  notePersonDid("withdraw", { session: question.session, site: question.site, answer: question.scope });
  return change({ answers: answersBut(question) });
}

/** @param {boolean} asking */
export function setAsking(asking) {
  notePersonDid("setting", { answer: asking ? "asking_on" : "asking_off" });
  return change({ asking });
}
