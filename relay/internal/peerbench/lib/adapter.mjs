// What the harness needs from a tool. Each file in adapters/ has a default export of type CreateAdapter.

/**
 * @typedef {object} Sandbox
 * @property {string} dir A scratch folder that is removed when the tool stops.
 * @property {NodeJS.ProcessEnv} env The environment for child processes.
 */

/**
 * @typedef {object} Snapshot
 * @property {string} text
 * @property {number} [bytes] The size of the whole snapshot, if `text` is not all of it.
 */

/**
 * @typedef {object} Field
 * @property {string} ref
 * @property {"textbox" | "combobox" | "checkbox"} role
 * @property {string} label
 * @property {string} value
 */

/**
 * Every method throws if it fails.
 * @typedef {object} Adapter
 * @property {string} version
 * @property {() => Promise<string[]>} [browserArgs] Extra Chromium flags, such as `--load-extension`.
 * @property {(cdpUrl: string) => Promise<void> | void} start The browser is already running.
 * @property {(url: string) => Promise<unknown>} navigate
 * @property {() => Promise<Snapshot>} snapshot
 * @property {(line: string) => string} refOf Extracts the ref from one line of a snapshot.
 * @property {(ref: string) => Promise<unknown>} click
 * @property {(fields: Field[], submitRef: string) => Promise<number>} fillForm Returns the number of calls.
 * @property {() => Promise<number>} screenshot Returns the size of the image in bytes.
 * @property {() => Promise<unknown[]>} [listTools] Returns the MCP tool list.
 * @property {() => Promise<unknown>} [ping] Makes the cheapest possible round trip.
 * @property {() => (number | undefined)[]} pids The tool's own processes, without the browser's.
 * @property {() => void} stop Ends those processes. It is synchronous because it also runs at exit.
 */

/** @typedef {(sandbox: Sandbox) => Adapter} CreateAdapter */

/**
 * Returns the first group that `pattern` captures in a tool's output.
 * @param {string} text
 * @param {RegExp} pattern
 */
export function capture(text, pattern) {
  const match = text.match(pattern);
  if (!match) throw new Error(`${pattern} does not match ${JSON.stringify(text.slice(0, 100))}`);
  return match[1];
}

/**
 * Finds the snapshot line that has a role and a quoted name, and returns its ref.
 * @param {Adapter} adapter
 * @param {Snapshot} snapshot
 * @param {string} role
 * @param {string} name
 */
export function findRef(adapter, snapshot, role, name) {
  const found = snapshot.text.split("\n").find((line) => line.includes(role) && line.includes(`"${name}"`));
  if (!found) throw new Error(`the snapshot has no ${role} "${name}"`);
  return adapter.refOf(found);
}
