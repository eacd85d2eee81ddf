// relayd's command line: one short process for each command, daemon, extension.
import fs from "node:fs";
import path from "node:path";
import { budgetFor, Relay, refOf } from "../lib/relayd.mjs";

/** @type {import("../lib/adapter.mjs").CreateAdapter} */
export default function create(sandbox) {
  const relay = new Relay(sandbox);
  let budget = 0;
  return {
    version: relay.version(),
    browserArgs: () => relay.browserArgs(),
    start: (cdpUrl) => relay.start(cdpUrl),
    navigate(url) {
      budget = budgetFor(url);
      return relay.run("navigate", url);
    },
    snapshot: async () => ({ text: await relay.run("snapshot", `--max-bytes=${budget}`) }),
    refOf,
    click: (ref) => relay.run("click", ref),
    async fillForm(fields, submit) {
      await relay.run("fill", ...fields.flatMap(({ ref, value }) => [ref, value]), "--submit", submit);
      return 1;
    },
    async screenshot() {
      const file = path.join(sandbox.dir, "shot.jpg");
      await relay.run("screenshot", file);
      return fs.statSync(file).size;
    },
    pids: () => [relay.pid],
    stop: () => relay.stop(),
  };
}
