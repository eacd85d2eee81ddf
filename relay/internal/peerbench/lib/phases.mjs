// The four things that are measured: start-up, actions, whole pages and very large tables.
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { findRef } from "./adapter.mjs";
import { memory, waitFor } from "./processes.mjs";
import { FIELDS } from "./site.mjs";

/** @import { Snapshot } from "./adapter.mjs" */
/** @import { Bench, Instance } from "./bench.mjs" */

/** @type {Record<string, (bench: Bench) => Promise<void>>} */
export const PHASES = {
  cold: measureColdStart,
  actions: measureActions,
  pages: measurePages,
  tables: measureTables,
};

const CLICKS_PER_RUN = 4;
const PINGS_PER_RUN = 50;
// A new browser keeps working in the background for some seconds.
const BROWSER_SETTLE_MS = 5000;
// A tool that does not wait after a submit is still loading the result when its turn ends.
const SUBMIT_SETTLE_MS = 200;

/** @param {Bench} bench */
function measureColdStart(bench) {
  return interleave("cold start", bench.options.tools, bench.options.runs, async (tool) => {
    const instance = await bench.open(tool);
    if (!instance) return;
    bench.record(tool, "cold start to first snapshot ms", instance.startMs);
    bench.record(tool, "RSS after first snapshot MiB", memory(instance.adapter.pids()).rss);
    const tools = await instance.adapter.listTools?.();
    bench.record(tool, "tools/list count", tools?.length);
    bench.record(tool, "tools/list bytes", tools && Buffer.byteLength(JSON.stringify(tools)));
    instance.close();
  });
}

/** @param {Bench} bench */
async function measureActions(bench) {
  await interleave("actions", await openAll(bench), bench.options.runs, async (instance) => {
    const { tool, adapter } = instance;
    await measureClicks(bench, instance);
    await bench.time(tool, "snapshot, trivial page ms", () => adapter.snapshot());
    for (let i = 0; adapter.ping && i < PINGS_PER_RUN; i++)
      await bench.time(tool, "Runtime.evaluate ms", adapter.ping);
    await measureForm(bench, instance);
    await sleep(SUBMIT_SETTLE_MS);
  });
  bench.closeAll();
}

/**
 * The samples count only if the page counted every click.
 * @param {Bench} bench
 * @param {Instance} instance
 */
function measureClicks(bench, { tool, adapter }) {
  return bench.attempt(tool, "click ms", async () => {
    await bench.time(tool, "navigate, trivial page ms", () => adapter.navigate(bench.site.url("/button")));
    const ref = findRef(adapter, await adapter.snapshot(), "button", "Press");
    await adapter.click(ref); // The first click is a warm-up.
    const samples = [];
    for (let i = 0; i < CLICKS_PER_RUN; i++)
      samples.push(await bench.attempt(tool, "click ms", () => adapter.click(ref)));
    findRef(adapter, await adapter.snapshot(), "button", `Count ${CLICKS_PER_RUN + 1}`);
    for (const ms of samples) bench.record(tool, "click ms", ms);
  });
}

/**
 * The sample counts only if the server received every value.
 * @param {Bench} bench
 * @param {Instance} instance
 */
function measureForm(bench, { tool, adapter }) {
  const { site } = bench;
  return bench.attempt(tool, "form fill + submit ms", async () => {
    await adapter.navigate(site.url("/form"));
    const snapshot = await adapter.snapshot();
    const fields = FIELDS.map((field) => ({
      ...field,
      ref: findRef(adapter, snapshot, field.role, field.label),
    }));
    const submitRef = findRef(adapter, snapshot, "button", "Send order");
    site.submitted = undefined;
    const start = performance.now();
    const calls = await adapter.fillForm(fields, submitRef);
    const ms = performance.now() - start;
    const submitted = await waitFor("the form to arrive", () => site.submitted, 5000);
    for (const { name, value } of FIELDS) {
      if (submitted.get(name) !== value) throw new Error(`${name} arrived as ${submitted.get(name)}`);
    }
    bench.record(tool, "form fill + submit ms", ms);
    bench.record(tool, "form calls", calls);
  });
}

/** @param {Bench} bench */
async function measurePages(bench) {
  const instances = await openAll(bench);
  for (const { name, route } of bench.site.pages) {
    await interleave(name, instances, bench.options.runs, async (instance) => {
      await visit(bench, instance, name, route);
      await bench.time(instance.tool, `screenshot ms/${name}`, async () => {
        if (!(await instance.adapter.screenshot())) throw new Error("no image");
      });
    });
  }
  for (const { tool, adapter } of instances)
    bench.record(tool, "RSS after all pages MiB", memory(adapter.pids()).rss);
  bench.closeAll();
}

/**
 * A huge page can leave a tool or its browser stuck, so every sample gets new ones.
 * @param {Bench} bench
 */
async function measureTables(bench) {
  for (const rows of bench.options.rows) {
    const name = `${rows} rows`;
    await interleave(name, bench.options.tools, bench.options.tableRuns, async (tool) => {
      const instance = await bench.open(tool);
      if (!instance) return;
      const snapshot = await visit(bench, instance, name, `/table/${rows}`);
      if (snapshot)
        bench.record(
          tool,
          `reaches last row (1 = yes)/${name}`,
          Number(snapshot.text.includes(`Open ${rows - 1}`)),
        );
      bench.record(tool, `peak RSS MiB/${name}`, memory(instance.adapter.pids()).peak);
      instance.close();
    });
  }
}

/**
 * Loads a page and takes its first snapshot, as an agent that arrives there would.
 * @param {Bench} bench
 * @param {Instance} instance
 * @param {string} name
 * @param {string} route
 */
async function visit(bench, { tool, adapter }, name, route) {
  const navigateMs = await bench.time(tool, `navigate ms/${name}`, () =>
    adapter.navigate(bench.site.url(route)),
  );
  /** @type {Snapshot} */
  let snapshot = { text: "" };
  const snapshotMs = await bench.time(tool, `snapshot ms/${name}`, async () => {
    snapshot = await adapter.snapshot();
  });
  if (snapshotMs === undefined) return undefined;
  bench.record(tool, `snapshot bytes/${name}`, snapshot.bytes ?? Buffer.byteLength(snapshot.text));
  if (navigateMs !== undefined) bench.record(tool, `navigate + snapshot ms/${name}`, navigateMs + snapshotMs);
  return snapshot;
}

/**
 * Returns the tools that started.
 * @param {Bench} bench
 */
async function openAll(bench) {
  const instances = [];
  for (const tool of bench.options.tools) instances.push(await bench.open(tool));
  await sleep(BROWSER_SETTLE_MS);
  return instances.filter((instance) => instance !== undefined);
}

/**
 * Gives each item a turn, `runs` times. The order rotates so that no tool is always first.
 * @template T
 * @param {string} label
 * @param {T[]} items
 * @param {number} runs
 * @param {(item: T) => Promise<void>} turn
 */
async function interleave(label, items, runs, turn) {
  for (let run = 0; run < runs; run++) {
    console.error(`${label} ${run + 1}/${runs} (load ${os.loadavg()[0].toFixed(1)})`);
    for (let i = 0; i < items.length; i++) await turn(items[(i + run) % items.length]);
  }
}
