// Runs a private daemon, and pairs the harness's browser with it as a user would pair their own.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import WebSocket from "ws";
import { capture } from "./adapter.mjs";
import { loadExtensionArgs } from "./chromium.mjs";
import { kill, waitFor } from "./processes.mjs";

/** @typedef {{id: string, webSocketDebuggerUrl: string}} Target */

export const PROGRAM = path.resolve(
  process.env.RELAYD_PROGRAM || fileURLToPath(new URL("../../../../bin/relayd", import.meta.url)),
);

const WHOLE_PAGE_BYTES = 4 << 20;

/**
 * Tables are read as an agent would read them, by their first page. Everything else is read whole.
 * @param {string} url
 */
export const budgetFor = (url) => (url.includes("/table/") ? 0 : WHOLE_PAGE_BYTES);

/** @param {string} line */
export const refOf = (line) => capture(line, /\[(e\d+)\]/);

/**
 * @param {Target} target
 * @param {string} expression
 */
async function evaluateIn(target, expression) {
  const socket = new WebSocket(target.webSocketDebuggerUrl);
  await once(socket, "open");
  const params = { expression, awaitPromise: true, returnByValue: true };
  socket.send(JSON.stringify({ id: 1, method: "Runtime.evaluate", params }));
  const [answer] = await once(socket, "message");
  socket.terminate();
  return JSON.parse(answer).result.result.value;
}

export class Relay {
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #daemon;
  #extensionId = "";

  /** @param {import("./adapter.mjs").Sandbox} sandbox */
  constructor({ dir, env }) {
    this.dir = dir;
    this.env = { ...env, RELAYD_HOME: path.join(dir, "relayd") };
  }

  version() {
    return execFileSync(PROGRAM, ["version"], { env: this.env, encoding: "utf8" }).trim();
  }

  /** @param {string[]} args */
  async run(...args) {
    const options = { cwd: this.dir, env: this.env, maxBuffer: Number.POSITIVE_INFINITY };
    return (await promisify(execFile)(PROGRAM, args, options)).stdout;
  }

  async browserArgs() {
    const written = JSON.parse(await this.run("extension", "--json"));
    this.#extensionId = written.id;
    return loadExtensionArgs(written.path);
  }

  /** @param {string} cdpUrl */
  async start(cdpUrl) {
    this.#daemon = spawn(PROGRAM, ["serve", "--listen", "127.0.0.1:0"], { env: this.env, stdio: "ignore" });
    const { code, url } = JSON.parse(await this.run("pair", "--json"));
    const address = `chrome-extension://${this.#extensionId}/popup/popup.html`;
    const popup = /** @type {Target} */ (
      await (await fetch(`${cdpUrl}/json/new?${address}`, { method: "PUT" })).json()
    );
    await waitFor("the popup", () => evaluateIn(popup, "Boolean(chrome.runtime?.id)"));
    const request = JSON.stringify({ type: "pair", relayBaseUrl: url, code });
    const answer = await evaluateIn(popup, `chrome.runtime.sendMessage(${request})`);
    if (answer.error) throw new Error(`pairing failed: ${answer.error}`);
    // Nobody is there to approve a write, and the other tools ask for no approval.
    await evaluateIn(popup, 'chrome.runtime.sendMessage({type: "setWriteMode", site: null, mode: "allow"})');
    await fetch(`${cdpUrl}/json/close/${popup.id}`);
  }

  get pid() {
    return this.#daemon?.pid;
  }

  stop() {
    kill(this.#daemon?.pid);
  }
}
