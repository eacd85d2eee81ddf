// Reads a PDF that a frame shows. The daemon turns its pages into text, a few at a time, and sends that back here.

import { maskCredentialsAndLinks } from "../../page/worker-masking.js";
import { Failure } from "../base/failure.js";
import { pdfResponseAt } from "../browser/pdf-responses.js";
import { copyMaskerOf } from "../policy/typed-secrets.js";
import { callFrame } from "./page.js";

const MAX_FILE_BYTES = 32 << 20;
const MAX_KEPT_READINGS = 2;

/**
 * @typedef {import("../sessions/call.js").Call} Call
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 * @typedef {import("./page.js").Frame} Frame
 * @typedef {{text: string, cut?: boolean, unreadable?: boolean}} PageText
 * @typedef {{id: string, frame: Frame, data: string, pages: PageText[], count: number}} PdfReading
 */

/** @type {WeakMap<SessionTab, PdfReading[]>} */
const kept = new WeakMap();

/**
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {Frame} frame
 * @param {number} maxBytes
 * @returns {Promise<string | undefined>} the file as base64, unless the frame shows no PDF
 */
export async function pdfFileIn(call, tab, frame, maxBytes) {
  const { url, value } = await callFrame(call, tab, frame, "status", {});
  if (!value.pdf) return undefined;
  // Sending the form again could repeat an order, and a GET of its address could give another file.
  if (((await pdfResponseAt(tab.chromeId, url))?.method ?? "GET") !== "GET") {
    const cause = "The PDF is the answer to a form, and getting its file would send the form again.";
    throw new Failure(
      "unsupported_page",
      cause,
      "Use `screenshot` and `scroll`, or ask the user to save it.",
    );
  }
  call.awaiting = "the PDF's file";
  return (await callFrame(call, tab, frame, "fetchPdf", { maxBytes })).value;
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {Frame} frame
 */
export async function beginPdfReading(call, tab, frame) {
  const data = (await pdfFileIn(call, tab, frame, MAX_FILE_BYTES)) ?? "";
  const reading = {
    id: `p${Math.random().toString(36).slice(2, 7)}`,
    frame,
    data,
    pages: [],
    count: Infinity,
  };
  kept.set(tab, [...(kept.get(tab) ?? []), reading].slice(-MAX_KEPT_READINGS));
  return { pdf_reading: reading.id, first: 0, data };
}

/**
 * @param {Call} call of read_page
 * @param {SessionTab} tab
 * @returns {Promise<object | undefined>} its answer, if it continues the reading of a PDF
 */
export async function continuePdfReading(call, tab) {
  const { cursor = "", max_bytes: maxBytes, pdf_text: text } = call.payload;
  const [id, index = 0] = cursor ? cursor.split(".") : [text?.id];
  const reading = kept.get(tab)?.find((each) => each.id === id);
  if (!reading) return undefined;
  // This fails if the frame has moved on, or may no longer be read.
  await callFrame(call, tab, reading.frame, "status", {});
  const { pages, data } = reading;
  if (text?.first === pages.length) {
    pages.push(...(text.unreadable ? [{ text: "", unreadable: true }] : (text.pages ?? [])));
    reading.count = text.count;
  }
  const [start, { count }] = [Number(index), reading];
  if (start === pages.length && start < count && !text) return { pdf_reading: id, first: start, data };
  if (start > pages.length)
    throw new Failure(
      "validation_error",
      "The cursor is not one of this PDF's.",
      "Start again without `cursor`.",
    );
  let end = start + 1;
  for (let size = 0; end < pages.length && size <= maxBytes; end++) size += pages[end].text.length;
  const part = pages.slice(start, end);
  const copies = copyMaskerOf(call.sessionKey);
  const nodes = part.map((page, at) => ({
    depth: 0,
    role: "text",
    name: `## Page ${start + at + 1} of ${count}\n\n${markdownOf(page, copies)}\n\n`,
  }));
  const lacksText = part.some((page) => !page.text || page.cut);
  const undrawn = lacksText
    ? "Some pages gave no text, or not all of it. Use `scroll` and `screenshot` to see them."
    : "";
  return { walk: id, start, nodes, done: start + part.length >= count, undrawn };
}

/**
 * @param {PageText} page
 * @param {ReturnType<typeof copyMaskerOf>} copies
 */
function markdownOf({ text, cut, unreadable }, copies) {
  if (unreadable) return "(This page could not be read.)";
  if (!text) return "(This page has no text. It may be a scan.)";
  const masked = maskCredentialsAndLinks(copies.mask(text));
  return masked.replace(/^#/gm, "\\#") + (cut ? "\n(The rest of this page was cut.)" : "");
}
