import { permitOrigin } from "../features/site-storage/allowlist-checks.js";
import { inTurn } from "../features/site-storage/transaction.js";

/** @param {import("../sessions/call.js").Call} call */
export async function storage(call) {
  /** @type {{op: string, entries?: Record<string, string>, keys?: string[]}} */
  const { op, entries = {}, keys } = call.payload;
  const { origin } = await permitOrigin(call, call.payload.url);
  return inTurn(call, async (turn) => {
    const tab = await turn.open(origin);
    if (op === "set") {
      await turn.step(() => tab.ask("prepare", { entries: Object.entries(entries), databases: [] }));
      await turn.apply(tab);
    }
    const named = op === "set" ? Object.keys(entries) : keys;
    const wanted = named && new Set(named);
    /** @type {[string, string][]} */
    const held = await turn.step(() => tab.ask("entries"));
    const found = held.filter(([key]) => wanted?.has(key) ?? true);
    if (op === "clear") {
      call.acted = true;
      await turn.step(() => tab.ask("remove", keys));
      return { entries: {}, cleared: found.length };
    }
    const inexact = found.filter((entry) => entry.some((text) => !text.isWellFormed())).map(([key]) => key);
    return { entries: Object.fromEntries(found), inexact };
  });
}
