// The types of what namespace.js creates.

/** A script's private scope. tsc replaces both `unknown`s with the types of the file in question. */
type PageScriptBody = (scope: { require(relative: string): unknown; module: { exports: unknown } }) => void;

declare const relayd: {
  /** Registers a script under its path below page/. Its body does not run yet. */
  define(path: string, body: PageScriptBody): void;
  /** Returns a script's exports. The first call runs its body, and so those of the scripts that it requires. */
  require(path: string): unknown;
};
