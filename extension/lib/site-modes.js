// Which write mode the user's choices give a site. The popup shows it, and the worker enforces it.

import { approvalCovers, denialCovers } from "./answered-sites.js";

/** @import { WriteMode, WriteSettings } from "./popup-protocol.js" */

/**
 * Anything that is no mode counts as "ask".
 * @param {(string | undefined)[]} modes
 * @returns {WriteMode}
 */
export function strictest(modes) {
  if (modes.includes("deny")) return "deny";
  return modes.every((mode) => !mode || mode === "allow") ? "allow" : "ask";
}

/**
 * The mode of a site that has none of its own. A limit errs wide, as a denial does, and a permission does not.
 * @param {Pick<WriteSettings, "modes" | "defaultMode">} settings
 * @param {string} site
 */
export function inheritedMode({ modes, defaultMode }, site) {
  const others = modes.filter((entry) => entry.site !== site);
  const forEveryPort = others.find((entry) => approvalCovers(entry.site, site));
  const wider = others.filter((entry) => denialCovers(entry.site, site));
  return strictest([forEveryPort?.mode ?? defaultMode, ...wider.map(({ mode }) => mode)]);
}

/**
 * @param {Pick<WriteSettings, "modes" | "defaultMode">} settings
 * @param {string} site
 */
export const siteMode = (settings, site) =>
  settings.modes.find((entry) => entry.site === site)?.mode ?? inheritedMode(settings, site);
