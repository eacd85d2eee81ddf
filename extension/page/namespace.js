"use strict";
// Creates `relayd`, the only global of the page scripts. Chrome injects classic scripts and not modules, so
// each script registers a function that serves as its private scope. That function uses CommonJS's `require`
// and `module.exports`, from which tsc derives the types that cross between files.

// An element with the id "relayd" is also a property of the window, but an inherited one.
if (!Object.hasOwn(globalThis, "relayd")) {
  /** @type {Map<string, PageScriptBody>} */
  const bodies = new Map();
  /** @type {Map<string, {exports: unknown}>} */
  const modules = new Map();

  /** @type {typeof relayd} */
  const namespace = {
    define(path, body) {
      // A document can be injected twice, and must keep the state and listeners of the first time.
      if (!bodies.has(path)) bodies.set(path, body);
    },

    require(path) {
      const loaded = modules.get(path);
      if (loaded) return loaded.exports;
      const body = bodies.get(path);
      if (!body) throw new Error(`The page script ${path} is not loaded. Add it to page/scripts.js.`);
      const module = { exports: {} };
      body({ module, require: (relative) => namespace.require(resolve(path, relative)) });
      modules.set(path, module);
      return module.exports;
    },
  };

  /**
   * Folders are one level deep, so a path starts with either "./" or one "../".
   * @param {string} from a script's path below page/
   * @param {string} relative
   */
  const resolve = (from, relative) =>
    relative.startsWith("../") ? relative.slice(3) : from.slice(0, from.indexOf("/") + 1) + relative.slice(2);

  Object.defineProperty(globalThis, "relayd", { value: namespace });
}
