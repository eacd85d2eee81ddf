// Lets a test call a page script's exports by their bare names. A script runs when a test first uses one of
// its names, so a test needs fakes only for the scripts that it reaches.

globalThis.exposeExports = (pathByName) => {
  for (const [name, path] of Object.entries(pathByName)) {
    Object.defineProperty(globalThis, name, { get: () => relayd.require(path)[name] });
  }
};
