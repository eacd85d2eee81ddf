// agent-browser's MCP server with its default tools. Its snapshot is interactive-only
// by default, and those tools include no batch, so a form takes one call per field.
import { McpClient } from "../lib/mcp.mjs";
import { packageVersion } from "../lib/packages.mjs";
import { kill } from "../lib/processes.mjs";
import { BINARY, daemonPids, makeExecutable, refOf, settings } from "./agent-browser.mjs";

/** @type {import("../lib/adapter.mjs").CreateAdapter} */
export default function create(sandbox) {
  makeExecutable();
  /** @type {McpClient} */
  let mcp;
  /** @type {McpClient["call"]} */
  const call = (name, args) => mcp.call(`agent_browser_${name}`, args);
  return {
    version: packageVersion("agent-browser"),
    async start(cdpUrl) {
      mcp = new McpClient(BINARY, ["mcp"], sandbox, settings(sandbox, cdpUrl));
      await mcp.initialize();
    },
    listTools: () => mcp.listTools(),
    navigate: (url) => call("open", { url }),
    snapshot: () => call("snapshot"),
    refOf,
    click: (selector) => call("click", { selector }),
    async fillForm(fields, submitRef) {
      for (const { role, ref: selector, value } of fields) {
        if (role === "checkbox") await call("check", { selector });
        else if (role === "combobox") await call("select", { selector, values: [value] });
        else await call("fill", { selector, text: value });
      }
      await this.click(submitRef);
      return fields.length + 1;
    },
    screenshot: async () => (await call("screenshot")).imageBytes,
    pids: () => [mcp.pid, ...daemonPids(sandbox)],
    stop() {
      mcp?.stop();
      daemonPids(sandbox).forEach(kill);
    },
  };
}
