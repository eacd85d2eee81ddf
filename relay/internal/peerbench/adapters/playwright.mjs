// Playwright MCP, attached to the browser over CDP.
import { capture } from "../lib/adapter.mjs";
import { McpClient } from "../lib/mcp.mjs";
import { packageFile, packageVersion } from "../lib/packages.mjs";

/** @type {import("../lib/adapter.mjs").CreateAdapter} */
export default function create(sandbox) {
  /** @type {McpClient} */
  let mcp;
  return {
    version: packageVersion("@playwright/mcp"),
    async start(cdpUrl) {
      mcp = new McpClient(
        process.execPath,
        [packageFile("@playwright/mcp", "cli.js"), "--cdp-endpoint", cdpUrl],
        sandbox,
      );
      await mcp.initialize();
    },
    listTools: () => mcp.listTools(),
    navigate: (url) => mcp.call("browser_navigate", { url }),
    snapshot: () => mcp.call("browser_snapshot"),
    refOf: (line) => capture(line, /\[ref=(\w+)\]/),
    click: (ref) => mcp.call("browser_click", { target: ref }),
    async fillForm(fields, submitRef) {
      await mcp.call("browser_fill_form", {
        fields: fields.map(({ ref, label, role, value }) => ({
          target: ref,
          name: label,
          type: role,
          value,
        })),
      });
      await this.click(submitRef);
      return 2;
    },
    screenshot: async () => (await mcp.call("browser_take_screenshot")).imageBytes,
    pids: () => [mcp.pid],
    stop: () => mcp?.stop(),
  };
}
