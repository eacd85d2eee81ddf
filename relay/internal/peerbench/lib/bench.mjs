// Starts each tool with a browser of its own, times its steps and keeps the samples.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findRef } from "./adapter.mjs";
import { launchChromium } from "./chromium.mjs";

/** @import { Adapter, CreateAdapter } from "./adapter.mjs" */
/** @import { Options } from "./options.mjs" */
/** @import { Site } from "./site.mjs" */

/**
 * Samples and failures are keyed by metric. A metric for one page is named `METRIC/PAGE`.
 * @typedef {object} ToolResult
 * @property {string} [version]
 * @property {Record<string, number[]>} samples
 * @property {Record<string, string[]>} failures
 */

/**
 * @typedef {object} Instance
 * @property {string} tool
 * @property {Adapter} adapter
 * @property {number} startMs The time from starting the tool to its first snapshot.
 * @property {() => void} close
 */

// The browser's own start-up must not count against the tool.
const BROWSER_START_MS = 2000;

export class Bench {
  /** @type {Set<() => void>} */
  #closers = new Set();

  /**
   * @param {Options} options
   * @param {Site} site
   */
  constructor(options, site) {
    this.options = options;
    this.site = site;
    /** @type {Record<string, ToolResult>} */
    this.results = Object.fromEntries(options.tools.map((tool) => [tool, { samples: {}, failures: {} }]));
  }

  /**
   * Starts a browser and then the tool, and takes a first snapshot.
   * @param {string} tool
   * @returns {Promise<Instance | undefined>} Undefined if the tool did not start.
   */
  async open(tool) {
    /** @type {CreateAdapter} */
    const createAdapter = (await import(`../adapters/${tool}.mjs`)).default;
    const dir = fs.mkdtempSync(path.join(os.tmpdir(), "peerbench-"));
    const sandbox = { dir, env: { PATH: process.env.PATH, HOME: dir, TMPDIR: dir } };
    const cleanups = [() => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 10 })];
    const close = () => {
      if (this.#closers.delete(close)) for (const cleanup of cleanups.toReversed()) cleanup();
    };
    this.#closers.add(close);

    const adapter = createAdapter(sandbox);
    this.results[tool].version = adapter.version;
    const browser = launchChromium(sandbox, await adapter.browserArgs?.());
    cleanups.push(browser.stop, () => adapter.stop());
    const cdpUrl = await browser.ready;
    await sleep(BROWSER_START_MS);

    const startMs = await this.attempt(tool, "start", async () => {
      await adapter.start(cdpUrl);
      await adapter.navigate(this.site.url("/button"));
      findRef(adapter, await adapter.snapshot(), "button", "Press");
    });
    if (startMs !== undefined) return { tool, adapter, startMs, close };
    close();
    return undefined;
  }

  closeAll() {
    for (const close of this.#closers) close();
  }

  /**
   * @param {string} tool
   * @param {string} metric
   * @param {number | undefined} value Undefined records nothing.
   */
  record(tool, metric, value) {
    if (value === undefined) return;
    const { samples } = this.results[tool];
    samples[metric] ??= [];
    samples[metric].push(value);
  }

  /**
   * Runs `step` within the timeout and returns its duration. A failure is recorded under `metric`.
   * @param {string} tool
   * @param {string} metric
   * @param {() => unknown} step
   * @returns {Promise<number | undefined>} Undefined if the step failed.
   */
  async attempt(tool, metric, step) {
    const seconds = this.options.timeout;
    let timer;
    const timeout = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Error(`no answer in ${seconds} s`)), seconds * 1000);
    });
    const start = performance.now();
    try {
      await Promise.race([step(), timeout]);
      return performance.now() - start;
    } catch (error) {
      const cause = /** @type {Error} */ (error).message.replace(/\s+/g, " ").slice(0, 200);
      const message = `after ${((performance.now() - start) / 1000).toFixed(1)} s: ${cause}`;
      const { failures } = this.results[tool];
      failures[metric] ??= [];
      failures[metric].push(message);
      console.error(`${tool}: ${metric} failed ${message}`);
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  /**
   * Like `attempt`, but also records the duration as a sample.
   * @param {string} tool
   * @param {string} metric
   * @param {() => unknown} step
   */
  async time(tool, metric, step) {
    const ms = await this.attempt(tool, metric, step);
    this.record(tool, metric, ms);
    return ms;
  }
}
