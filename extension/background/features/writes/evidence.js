// What a question shows of held requests: their fields, in the page's words and without secrets.

import { parseBody } from "../../../lib/write-requests.js";
import { isCredentialName } from "../../../page/worker-masking.js";
import { finishesWithin } from "../../base/timeouts.js";
import { askReadableFrame } from "../../page-client/frames.js";
import { maskUrl } from "../../policy/masking.js";
import { copyMaskerOf } from "../../policy/typed-secrets.js";

const PAGE_TIMEOUT_MS = 700;
const MASKED = "[masked]";
const MAX_DEPTH = 8;
const MAX_FIELDS = 1000;
const MIN_SECRET_LENGTH = 3;

/**
 * @typedef {import("./paused-request.js").PausedRequest} PausedRequest
 * @typedef {import("../../../page/protocol.js").PageResult<"listFormFields">} PageFields
 * @typedef {[name: string, value: string]} Field
 */

/**
 * @param {import("../../sessions/session-tab.js").SessionTab} tab
 * @returns {Promise<PageFields | null>} null if the page does not answer, as during a synchronous request
 */
export async function readPageFields(tab) {
  const frameIds = [...new Set([tab.lastControl?.frameId ?? 0, 0])];
  const asking = Promise.all(frameIds.map((id) => askReadableFrame(tab, id, "listFormFields", {})));
  if (!(await finishesWithin(asking, PAGE_TIMEOUT_MS))) return null;
  const answers = (await asking).filter((answer) => answer !== undefined);
  return {
    fields: answers.flatMap(({ fields }) => fields),
    secrets: answers.flatMap(({ secrets }) => secrets),
  };
}

/**
 * @param {unknown} value
 * @param {string[]} path
 * @returns {Field[]}
 */
function flatten(value, path) {
  if (typeof value !== "object" || value === null) return [[path.join("."), String(value)]];
  if (path.length >= MAX_DEPTH) return [[path.join("."), "(more fields)"]];
  return Object.entries(value).flatMap(([key, inner]) => flatten(inner, [...path, key]));
}

/**
 * @param {PausedRequest} request
 * @returns {Promise<Field[]>}
 */
async function bodyFields({ bytes, headers, isWhole }) {
  const text = new TextDecoder().decode(bytes);
  const form = await new Response(bytes, { headers }).formData().catch(() => null);
  // Scripts often send JSON under a form's content type.
  if (form && !/^\s*[[{]/.test(text)) {
    return [...form].flatMap(([name, value]) => {
      if (typeof value !== "string") return [[name, value.name && `The file ${value.name}`]];
      return flatten(/^[[{]/.test(value) ? (parseBody(value) ?? value) : value, [name]);
    });
  }
  const parsed = parseBody(text);
  if (typeof parsed === "object" && parsed !== null) return flatten(parsed, []);
  if ((!isWhole && !text) || text.includes("\ufffd"))
    return [["Content", "A file, or other data that is not text"]];
  return text ? [["Content", text]] : [];
}

/**
 * @param {Field} field
 * @param {PageFields} page
 */
function inWords([name, value], page) {
  const named = page.fields.filter(
    (field) => field.name && [name, name.split(".").at(-1)].includes(field.name),
  );
  const alike = page.fields.filter((field) => value !== "" && field.value === value);
  const source =
    named.find((field) => alike.includes(field)) ??
    named[0] ??
    (alike.length === 1 && value.length >= MIN_SECRET_LENGTH ? alike[0] : undefined);
  const label = source?.label.trim() || name;
  if (source?.secret || name.split(".").some(isCredentialName))
    return { label, value: value && MASKED, isLabelled: label !== name };
  const secrets = page.secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  const shown = (source?.value === value && source.chosen) || value;
  const masked = secrets.reduce((text, secret) => text.replaceAll(secret, MASKED), shown);
  return { label, value: maskUrl(masked), isLabelled: label !== name };
}

/**
 * @param {PausedRequest[]} requests
 * @param {PageFields | null} page
 * @returns {Promise<{label: string, value: string}[]>}
 */
export async function describeFields(requests, page) {
  const copies = copyMaskerOf(requests[0].tab.session);
  const described = requests.map(async (request) => {
    const fields = [...(await bodyFields(request)), ...new URL(request.url).searchParams];
    return fields
      .slice(0, MAX_FIELDS)
      .map((field) => inWords(field, page ?? { fields: [], secrets: [] }))
      .sort((one, other) => Number(other.isLabelled) - Number(one.isLabelled))
      .map(({ label, value }) => ({ label, value: copies.mask(value) }));
  });
  // These come first, so that a long form cannot push another request out of sight.
  const others = requests.slice(1).map(({ method, url }) => `${method} ${url.split("?")[0]}`);
  return [
    ...[...new Set(others)].map((value) => ({ label: "Also sends", value })),
    ...(await Promise.all(described)).flat(),
  ];
}
