// What the user lets agents change: a mode for each site, and their standing answers.

import { siteMode, strictest } from "../../lib/site-modes.js";
import { notePolicyChange } from "../base/notifications.js";
import { readRecord, writeRecord } from "../base/records.js";
import { notePersonDid } from "../link/notices.js";
import { sessionByKey } from "../store/grants.js";
import { isManaged } from "../store/pairing.js";

const KEY = "relaydWrites";

/**
 * @typedef {import("../../lib/popup-protocol.js").WriteMode} WriteMode
 * @typedef {import("../../lib/popup-protocol.js").WriteSettings} WriteSettings
 * @typedef {import("../../lib/popup-protocol.js").StandingAnswer} StandingAnswer
 */

/** @type {WriteMode[]} */
const MODES = ["deny", "ask", "allow"];

/** @type {WriteSettings} */
let settings = { defaultMode: "ask", modes: [], standing: [] };

export async function restoreWriteModes() {
  settings = await readRecord(KEY, settings);
}

export const writeSettings = () => settings;

/** @param {Partial<WriteSettings>} changes */
function change(changes) {
  settings = { ...settings, ...changes };
  notePolicyChange();
  return writeRecord(KEY, settings);
}

/**
 * @param {string} url
 * @returns {string} its origin, or "" if it has none
 */
export function writeSiteOf(url) {
  const origin = URL.parse(url)?.origin ?? "null";
  return origin === "null" ? "" : origin;
}

/**
 * The strictest of what the session, the caller of its run and the user have said.
 * @param {{writes?: string, parent?: string} | undefined} session
 * @param {string} url where the write goes
 * @param {string} [pageUrl] the page that sends it: a mode chosen for its site binds its API hosts too
 * @returns {WriteMode}
 */
export function writeModeOf(session, url, pageUrl = url) {
  if (!session) return "deny";
  const ofSessions = [session.writes, sessionByKey(session.parent ?? null)?.writes];
  if (isManaged()) return strictest(ofSessions);
  const ofPage = siteMode({ modes: settings.modes, defaultMode: "allow" }, writeSiteOf(pageUrl));
  return strictest([...ofSessions, siteMode(settings, writeSiteOf(url)), ofPage]);
}

/**
 * @param {string | null} site an origin, whose port may be *, or null for every site without a mode of its own
 * @param {WriteMode | null} mode null makes the site follow the default again
 */
export function setWriteMode(site, mode) {
  if (mode === null ? site === null : !MODES.includes(mode)) throw new Error("Choose a mode.");
  notePersonDid("write_mode", { site: site ?? undefined, answer: mode ?? "default" });
  if (site === null) return change({ defaultMode: mode ?? "ask" });
  const others = settings.modes.filter((entry) => entry.site !== site);
  return change({ modes: mode ? [...others, { site, mode }] : others });
}

/**
 * @param {string} url
 * @param {string} rule such as "POST /api/items/*", "GraphQL AddItem" or "control Send"
 */
export function isAlwaysAllowed(url, rule) {
  const site = writeSiteOf(url);
  return settings.standing.some((answer) => answer.site === site && answer.rule === rule);
}

/**
 * @param {string} site
 * @param {string[]} rules
 */
export function allowAlways(site, rules) {
  const added = rules.filter((rule) => !isAlwaysAllowed(site, rule)).map((rule) => ({ site, rule }));
  return change({ standing: [...settings.standing, ...added] });
}

/** @param {StandingAnswer} answer */
export function withdrawStandingAnswer({ site, rule }) {
  notePersonDid("withdraw", { site, answer: "write" });
  return change({ standing: settings.standing.filter((kept) => kept.site !== site || kept.rule !== rule) });
}
