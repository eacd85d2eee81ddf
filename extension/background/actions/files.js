import { Failure } from "../base/failure.js";
import { send } from "../browser/debugger.js";
import { downloadOf } from "../browser/downloads.js";
import { gateUpload } from "../input/control-gate.js";
import { clickTarget } from "../input/mouse.js";
import { withReceipt } from "../input/receipts.js";
import { callFrame } from "../page-client/page.js";
import { withRefs } from "../page-client/refs.js";
import { atTarget, retryUntilReady } from "../page-client/targets.js";

/** @import { SentFile } from "../../page/protocol.js" */

const POLL_MS = 50;

/** @typedef {import("../input/receipts.js").InputAction} InputAction */

/**
 * Runs in the page's own world, since the input that opened the chooser may not be in any document.
 * @this {HTMLInputElement}
 * @param {SentFile[]} files
 */
function chooseFiles(files) {
  const transfer = new DataTransfer();
  for (const { name, mime_type: type, data } of files) {
    const text = atob(data ?? "");
    const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
    transfer.items.add(new File([bytes], name, { type }));
  }
  this.files = transfer.files;
  for (const type of ["input", "change"])
    this.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

/**
 * @param {InputAction} action
 * @param {SentFile[]} files
 */
async function answerChooser({ call, tab, activity }, files) {
  const { backendNodeId, mode, session } = activity.chooser ?? {};
  if (!backendNodeId) {
    throw new Failure(
      "unsupported_page",
      "The page asks for access to the disk, and not for a file.",
      "Look for another way to upload.",
    );
  }
  if (files.length > 1 && mode !== "selectMultiple")
    throw new Failure("value_rejected", "The chooser takes one file.", "Upload one at a time.");
  const { object } = await call.step(tab, () => send(tab, "DOM.resolveNode", { backendNodeId }, session));
  const choosing = {
    objectId: object.objectId,
    functionDeclaration: chooseFiles.toString(),
    arguments: [{ value: files }],
  };
  const { exceptionDetails } = await call.step(tab, () =>
    send(tab, "Runtime.callFunctionOn", choosing, session),
  );
  if (exceptionDetails)
    throw new Failure(
      "value_rejected",
      "The page's chooser did not take the files.",
      "Name its file input instead.",
    );
  activity.chooser = null;
}

// Files are always set by script, as the debugger's way needs access to the person's disk.
export const upload = withReceipt(setFiles, { answersChooser: true });

/**
 * @param {InputAction} action
 * @param {import("../page-client/targets.js").Target & {files: SentFile[]}} payload
 */
async function setFiles(action, payload) {
  const { call, tab } = action;
  const { files } = payload;
  const { frame, node, control } = await retryUntilReady(call, tab, () =>
    atTarget(call, tab, payload, async (frame, where) => {
      const { value } = await callFrame(call, tab, frame, "prepareUpload", { where });
      return { frame, control: value.control, node: (await withRefs(call, tab, frame, [value.node]))[0] };
    }),
  );
  await gateUpload(action, { frame, control }, files);
  await action.begin({ frame, node });
  /** @param {boolean} anywhere */
  const deliver = async (anywhere) =>
    (await callFrame(call, tab, frame, "deliverFiles", { files, anywhere })).value;
  await action.sendInput(async () => {
    call.acted = true;
    if (await deliver(false)) return;
    await clickTarget(action, payload, { begun: true });
    if (action.activity.chooser) return answerChooser(action, files);
    if (await deliver(true)) return;
    const cause = "The target is no file input. It was clicked, but opened no chooser, and it takes no drop.";
    throw new Failure(
      "value_rejected",
      cause,
      'Name the file input itself, such as with the selector "input[type=file]".',
      await action.receipt(),
    );
  });
  action.sender.synthetic = true;
  await action.settle();
  return action.receipt();
}

/**
 * The daemon reads the file, and keeps its path from the agent.
 * @param {import("../sessions/call.js").Call} call
 */
export async function download(call) {
  const found = downloadOf(call.session.key, call.payload.id);
  call.awaiting = "the download to finish, which the browser may be asking the user about";
  for (await found.refresh(); found.running; await found.refresh()) await call.sleep(null, POLL_MS);
  const { state, error, filename, mime } = found.item;
  if (state !== "complete")
    throw new Failure("navigation_failed", `The download failed: ${error}.`, "Start it again.");
  return { ...found.describe(), mime_type: mime, path: filename };
}
