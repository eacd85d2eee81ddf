// agent-browser's CLI with interactive-only snapshots.
import agentBrowser from "./agent-browser.mjs";

/** @type {import("../lib/adapter.mjs").CreateAdapter} */
export default (sandbox) => agentBrowser(sandbox, ["-i"]);
