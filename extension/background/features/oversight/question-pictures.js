// Adds a picture of the page to each question about a write. It is not masked, since it is for the user's own eyes.

import { fromBase64 } from "../../../lib/proof.js";
import { captureUnqueued } from "../../browser/debugger.js";
import { fitImage } from "../../page-client/image.js";
import { tabsOf } from "../../sessions/tabs.js";
import { setQuestionPicture, writeQuestions } from "../../sessions/write-questions.js";

const WIDTH = 720;
const MAX_BYTES = 96 << 10;
const TRIES = 4;
const RETRY_MS = 300;

/** @type {Set<string>} */
let begun = new Set();

/**
 * Runs no page script, which would hang while a form's navigation is paused.
 * @param {import("../../sessions/session-tab.js").SessionTab} tab
 */
async function pictureOf(tab) {
  const { data } = await captureUnqueued(tab, { format: "jpeg", quality: 80, optimizeForSpeed: true });
  const whole = await createImageBitmap(new Blob([fromBase64(data)]));
  const size = { width: WIDTH, height: Math.round((WIDTH * whole.height) / whole.width) };
  whole.close();
  return `data:image/jpeg;base64,${(await fitImage(data, "image/jpeg", size, MAX_BYTES)).data}`;
}

/**
 * A question can be answered without its picture, so a failure is not reported.
 * @param {import("../../../lib/popup-protocol.js").WriteQuestionView} question
 */
async function addPicture({ id, session, tabId }) {
  const tab = tabsOf(session).find((each) => each.id === tabId);
  for (let tries = TRIES; tab && tries > 0 && begun.has(id); tries--) {
    const picture = await pictureOf(tab).catch(() => "");
    if (picture) return setQuestionPicture(id, picture);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

export function takeQuestionPictures() {
  const questions = writeQuestions();
  const fresh = questions.filter(({ id, picture }) => !picture && !begun.has(id));
  begun = new Set(questions.map(({ id }) => id));
  for (const question of fresh) addPicture(question);
}
