// Finds the installed packages of the tools that are compared with relayd.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const NODE_MODULES = fileURLToPath(new URL("../node_modules", import.meta.url));

/** @param {string[]} parts */
export const packageFile = (...parts) => path.join(NODE_MODULES, ...parts);

/**
 * @param {string} name
 * @returns {string}
 */
export const packageVersion = (name) =>
  JSON.parse(fs.readFileSync(packageFile(name, "package.json"), "utf8")).version;
