// agent-browser's native CLI, attached over CDP: one short process per command, plus a daemon.

import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { capture } from "../lib/adapter.mjs";
import { packageFile, packageVersion } from "../lib/packages.mjs";
import { kill } from "../lib/processes.mjs";

/** @import { Adapter, Field, Sandbox } from "../lib/adapter.mjs" */

export const BINARY = packageFile(
  "agent-browser",
  "bin",
  `agent-browser-${process.platform}-${process.arch}`,
);

/** The package's install script would do this, but the peers are installed without running their scripts. */
export const makeExecutable = () => fs.chmodSync(BINARY, 0o755);

/**
 * Keeps the daemon private to this run, and turns off its online Chrome version check.
 * @param {Sandbox} sandbox
 * @param {string} cdpUrl
 */
export const settings = (sandbox, cdpUrl) => ({
  AGENT_BROWSER_CDP: new URL(cdpUrl).port,
  AGENT_BROWSER_SOCKET_DIR: sandbox.dir,
  AGENT_BROWSER_NO_VERSION_CHECK: "1",
});

/** @param {Sandbox} sandbox */
export function daemonPids(sandbox) {
  const file = path.join(sandbox.dir, "default.pid");
  return fs.existsSync(file) ? [Number(fs.readFileSync(file, "utf8"))] : [];
}

/** @param {string} line */
export const refOf = (line) => `@${capture(line, /ref=(\w+)/)}`;

/**
 * @param {Sandbox} sandbox
 * @param {string[]} snapshotFlags
 * @returns {Adapter}
 */
export default function create(sandbox, snapshotFlags = []) {
  makeExecutable();
  let env = sandbox.env;
  /** @param {string[]} args */
  const run = async (...args) =>
    (await promisify(execFile)(BINARY, args, { cwd: sandbox.dir, env, maxBuffer: Infinity })).stdout;
  /** @param {Field} field */
  const command = ({ role, ref, value }) =>
    ({ textbox: ["fill", ref, value], combobox: ["select", ref, value], checkbox: ["check", ref] })[role];
  return {
    version: packageVersion("agent-browser"),
    start(cdpUrl) {
      env = { ...sandbox.env, ...settings(sandbox, cdpUrl) };
    },
    navigate: (url) => run("open", url),
    snapshot: async () => ({ text: await run("snapshot", ...snapshotFlags) }),
    refOf,
    click: (ref) => run("click", ref),
    async fillForm(fields, submitRef) {
      const commands = [...fields.map(command), ["click", submitRef]];
      await run(
        "batch",
        "--bail",
        ...commands.map((words) => words.map((word) => JSON.stringify(word)).join(" ")),
      );
      return 1;
    },
    async screenshot() {
      const file = path.join(sandbox.dir, "shot.png");
      await run("screenshot", file);
      return fs.statSync(file).size;
    },
    pids: () => daemonPids(sandbox),
    stop: () => daemonPids(sandbox).forEach(kill),
  };
}
