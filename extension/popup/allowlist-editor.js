// The Allowlist view: the person's own list, checked as they type.

import { AllowlistError, DEFAULT_ALLOWLIST, parseAllowlist } from "../lib/allowlist.js";
import { find, messageOf, onPress, say } from "./dom.js";
import { Draft } from "./draft.js";
import { askWorker } from "./worker-client.js";

/** Every entry is wrong while it is half typed, so the check waits for a pause. */
const TYPING_PAUSE_MS = 400;
const DEFAULT_LINES = DEFAULT_ALLOWLIST.replace(/,\s*/g, "\n");

const box = find("#allowlist-text", HTMLTextAreaElement);
const problemRegion = find("#allowlist-error", HTMLElement);
const message = find("#allowlist-message", HTMLElement);
const discardButton = find("#allowlist-discard", HTMLButtonElement);
const draft = new Draft(box);

/** @type {ReturnType<typeof setTimeout> | undefined} */
let pendingCheck;

/**
 * @param {string} raw
 * @returns {Promise<{text: string, line: number} | null>}
 */
async function findProblem(raw) {
  try {
    const entries = parseAllowlist(raw);
    if (raw.includes("*")) {
      // The table of public suffixes is large, and only wildcards need it.
      const { checkWildcards } = await import("../lib/public-suffix.js");
      checkWildcards(entries);
    }
    return null;
  } catch (error) {
    const line = error instanceof AllowlistError ? error.line : 0;
    return { text: line ? `Line ${line}: ${messageOf(error)}` : messageOf(error), line };
  }
}

async function check() {
  clearTimeout(pendingCheck);
  const raw = box.value;
  const problem = await findProblem(raw);
  if (box.value === raw) {
    box.ariaInvalid = problem ? "true" : null;
    say(problemRegion, problem?.text ?? "", "bad");
  }
  return problem;
}

/** @param {number} line Counted from 1; 0 if the problem has no line. */
function pointAt(line) {
  const lines = box.value.split("\n");
  const text = lines[line - 1];
  if (text !== undefined) {
    const end = lines.slice(0, line).join("\n").length;
    box.setSelectionRange(end - text.length, end);
    box.scrollTop = (box.scrollHeight * (line - 1)) / lines.length - box.clientHeight / 2;
  }
  box.focus();
}

function showEdited() {
  discardButton.ariaDisabled = String(!draft.edited);
  say(message, draft.edited ? "Not saved yet." : "");
}

/** @param {string} saved */
export function renderAllowlistEditor(saved) {
  draft.follow(saved === DEFAULT_ALLOWLIST ? DEFAULT_LINES : saved);
  if (discardButton.ariaDisabled !== String(!draft.edited)) {
    showEdited();
  }
}

/** @param {() => Promise<void>} refresh */
async function save(refresh) {
  const raw = box.value;
  const problem = await check();
  if (problem) {
    say(message, "Not saved. The earlier list still applies.");
    pointAt(problem.line);
    return;
  }
  const obstacle = await askWorker({ type: "saveAllowlist", raw });
  draft.settle(raw);
  await refresh();
  showEdited();
  if (obstacle) {
    say(message, `Saved. ${obstacle}`, "bad");
  } else if (!draft.edited) {
    const empty = parseAllowlist(box.value).length === 0;
    say(message, empty ? "Saved. The list is empty, so agents can use no site." : "Saved.", "good");
  }
}

/** @param {() => Promise<void>} refresh */
export async function mountAllowlistEditor(refresh) {
  box.addEventListener("input", () => {
    showEdited();
    clearTimeout(pendingCheck);
    pendingCheck = setTimeout(check, TYPING_PAUSE_MS);
  });
  onPress(find("#allowlist-save", HTMLButtonElement), message, () => save(refresh));
  onPress(discardButton, message, async () => {
    draft.discard();
    showEdited();
    await check();
  });
  onPress(find("#allowlist-defaults", HTMLButtonElement), message, async () => {
    draft.replace(DEFAULT_LINES);
    showEdited();
    await check();
  });
  await draft.restore();
  if (draft.edited) {
    void check();
  }
}
