import { Failure } from "../base/failure.js";
import { prepareIn } from "../input/aim.js";
import { clickTarget, pressAndRelease } from "../input/mouse.js";
import { acting } from "../input/receipts.js";
import { fieldReport, rejection, strokeEvents, withSubmit } from "../input/text-entry.js";
import { callFrame } from "../page-client/page.js";
import { referentOf } from "../page-client/refs.js";
import { atTarget, patiently } from "../page-client/targets.js";
import { dialogFailure } from "../sessions/call.js";

/** @import { FieldKind, PageResult } from "../../page/protocol.js" */

/**
 * @typedef {import("../input/receipts.js").Act} Act
 * @typedef {import("../page-client/targets.js").Target & {value?: string, values?: string[]}} Asked
 * @typedef {{index: number, values: string[], frame: import("../page-client/page.js").Frame, kind: FieldKind}} Field
 */

/** @param {Asked} asked */
const valuesOf = ({ value, values }) => values ?? (value === undefined ? [] : [value]);

/** @param {{frame: import("../page-client/page.js").Frame}[]} places */
const inOneDocument = (places) => places.every(({ frame }) => frame.page === places[0].frame.page);

/**
 * One trip does for refs of one document that are all ready.
 * @param {Act} act
 * @param {Asked[]} asked
 * @returns {Promise<Field[] | null>} null if the fields need patience or an explanation
 */
async function holdTogether({ call, tab }, asked) {
  if (asked.some(({ ref, selector }) => !ref || selector)) return null;
  const referents = asked.map(({ ref = "" }) => referentOf(tab, ref));
  if (!inOneDocument(referents)) return null;
  const fields = referents.map(({ local }, index) => ({
    index,
    where: { local },
    values: valuesOf(asked[index]),
  }));
  const { frame } = referents[0];
  const held = await callFrame(call, tab, frame, "registerFields", { fields }).catch(() => null);
  return held && fields.map(({ index, values }) => ({ index, values, frame, kind: held.value[index] }));
}

/**
 * @param {Act} act
 * @param {Asked[]} asked
 * @returns {Promise<Field[]>}
 */
async function holdOneByOne({ call, tab }, asked) {
  /** @type {Field[]} */
  const fields = [];
  for (const [index, target] of asked.entries()) {
    const values = valuesOf(target);
    const dependent = fields.some(isChoice);
    const field = await patiently(call, tab, () =>
      atTarget(call, tab, target, async (frame, where) => {
        const { value: kind } = await callFrame(call, tab, frame, "registerField", {
          index,
          where,
          values,
          dependent,
        });
        return { index, values, frame, kind };
      }),
    );
    fields.push(field);
  }
  return fields;
}

/** @param {Field} field */
const isChoice = ({ kind }) => kind === "select" || kind === "toggle";

/**
 * @param {Act} act
 * @param {Field} field
 * @param {boolean} [again]
 */
async function enter(act, field, again = false) {
  const { call, tab, hands } = act;
  const { index, values, frame, kind } = field;
  const { value: ready } = await patiently(call, tab, (attempt) =>
    callFrame(call, tab, frame, "enterField", { index, values, attempt }),
  );
  if (kind === "toggle") {
    if (ready.value === values[0]) return;
    const aimed = await patiently(call, tab, (attempt) =>
      prepareIn(call, tab, frame, { where: { field: index }, attempt, enabled: true, guard: true }),
    );
    await pressAndRelease(act, aimed);
    // From the mixed state, the page decides where the first click leads.
    if (ready.value === "mixed" && !again) await enter(act, field, true);
  } else if (kind === "select" || kind === "picker") {
    call.acted = true;
    hands.synthetic = true;
  } else {
    // An editor may draw only a part of its text, so it must do the selecting itself.
    if (kind === "editor") await hands.send(field, strokeEvents("ControlOrMeta+a"));
    if (!ready.empty && (kind === "editor" || values[0] === ""))
      await hands.send(field, strokeEvents("Backspace"));
    // Where white space collapses, Chrome keeps a tab only if it comes alone.
    const pieces = (ready.collapses ? values[0].split(/(\t)/) : values).filter(Boolean);
    await hands.send(
      field,
      pieces.map((text) => ({ type: "text", text })),
    );
  }
}

/**
 * Entering a value twice does no harm, so a field that lost the debugger halfway is entered again by script.
 * @param {Act} act
 * @param {Field[]} fields
 */
async function enterAll(act, fields) {
  const { call, tab, hands } = act;
  for (const field of fields) {
    try {
      await enter(act, field).catch((error) => {
        if (error instanceof Failure || !hands.trusted) throw error;
        hands.trusted = false;
        return enter(act, field);
      });
      // A choice may load the options of the next field.
      if (isChoice(field) && field !== fields.at(-1)) await act.settle({ graceMs: 0 });
      if (tab.dialog && field !== fields.at(-1)) throw dialogFailure(tab.dialog);
    } catch (error) {
      if (error instanceof Failure && call.acted)
        error.message += ` ${field.index} of ${fields.length} fields had been filled.`;
      throw error;
    }
  }
}

/**
 * @param {Act} act
 * @param {Field} field
 * @param {boolean} [pasted]
 * @returns {Promise<PageResult<"readField">>}
 */
async function read(act, field, pasted = false) {
  const { call, tab, hands } = act;
  const { frame, index, values, kind } = field;
  const { value: drawn } = await callFrame(call, tab, frame, "readField", { index, values });
  if (drawn.delivered || kind !== "editor") return drawn;
  // The editor may draw only the lines in view.
  await callFrame(call, tab, frame, "enterField", { index, values, attempt: 0 });
  await hands.send(field, strokeEvents("ControlOrMeta+a"));
  const { value: whole } = await callFrame(call, tab, frame, "readField", { index, values, selected: true });
  if (whole.delivered || pasted || values[0] === "") {
    await hands.send(field, strokeEvents("ArrowRight"));
    return whole;
  }
  // Editors rework what is typed, as by closing a bracket, but take a paste as it is.
  hands.synthetic = true;
  await callFrame(call, tab, frame, "enterField", { index, values, step: "paste" });
  await act.settle({ graceMs: 0, afterFrame: true });
  return read(act, field, true);
}

/**
 * @param {Act} act
 * @param {Field[]} fields
 */
async function readBack(act, fields) {
  const reports = [];
  let refused;
  // Reading an editor can take input, which may change the fields after it.
  const together = inOneDocument(fields) && fields.every(({ kind }) => kind !== "editor");
  const input = { fields: fields.map(({ index, values }) => ({ index, values })) };
  const all = together
    ? (await callFrame(act.call, act.tab, fields[0].frame, "readFields", input)).value
    : [];
  for (const field of fields) {
    const held = all[field.index] ?? (await read(act, field));
    reports.push(await fieldReport(act, field.frame, held));
    if (!held.delivered) refused ??= reports.at(-1);
  }
  act.facts.fields = reports;
  if (refused) throw rejection(refused, await act.receipt());
}

export const fill = acting(async (act, payload) => {
  const { call, tab } = act;
  // Every field is found and checked before the first is changed.
  const fields = (await holdTogether(act, payload.fields)) ?? (await holdOneByOne(act, payload.fields));
  const submit = payload.submit && { ref: payload.submit };
  await Promise.all([
    submit &&
      atTarget(call, tab, submit, (frame, where) => callFrame(call, tab, frame, "queryElement", where)),
    callFrame(call, tab, fields[0].frame, "observe", { field: 0 }),
  ]);
  await act.begin(fields[0]);
  await enterAll(act, fields);
  // What the page does as the last field is left must be known before the form goes.
  const { frame, index } = fields[fields.length - 1];
  if (submit) await act.give(() => callFrame(call, tab, frame, "enterField", { index, step: "leave" }));
  // A page may undo a value as late as its next frame.
  await act.settle({ graceMs: 0, afterFrame: true });
  if (act.leftPage || tab.dialog || tab.gone) {
    act.facts.note = `The page went on before the fields were read back${submit ? " or submit was clicked" : ""}.`;
    return act.receipt();
  }
  await readBack(act, fields);
  const filled = await act.receipt();
  if (!submit) return filled;
  act.facts = {};
  await clickTarget(act, submit).catch((error) => {
    if (!(error instanceof Failure)) throw error;
    const outcome = error.code === "outcome_unknown" ? "" : ", but not submitted";
    throw Object.assign(error, {
      message: `The fields were filled${outcome}. ${error.message}`,
      result: filled,
    });
  });
  return withSubmit(filled, await act.receipt(["pointerdown", "mousedown", "click"]), "the click on submit");
});
