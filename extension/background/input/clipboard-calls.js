// This function is sent as text to the page's own world, so it can use nothing else of the extension.

/**
 * Wraps the calls by which a script reaches the clipboard. Each asks page/features/clipboard.js whether the
 * session takes it, and otherwise goes on to the browser.
 */
export function wrapClipboardCalls() {
  /** @typedef {import("../../page/features/clipboard.js").Clip} Clip */
  /** @type {(call: string, clip?: Clip) => boolean} */
  const taken = (call, clip) =>
    !dispatchEvent(
      new CustomEvent("relayd-clipboard", { cancelable: true, detail: JSON.stringify({ call, clip }) }),
    );
  /** @type {(owner: any, name: string, divert: (...input: any[]) => unknown) => void} */
  const wrap = (owner, name, divert) => {
    owner[name] = new Proxy(owner[name], {
      apply: (native, self, input) => divert(...input) ?? Reflect.apply(native, self, input),
    });
  };
  wrap(Document.prototype, "execCommand", (name) => {
    const command = String(name).toLowerCase();
    return ["copy", "cut", "paste"].includes(command) && taken(command) ? command !== "paste" : undefined;
  });
  if (!isSecureContext) return;

  /** @param {(clip: Clip) => unknown} convert */
  const reading = (convert) => () => {
    /** @type {Clip | undefined} */
    let clip;
    const receive = (/** @type {Event} */ event) => {
      clip = JSON.parse(/** @type {CustomEvent} */ (event).detail);
    };
    addEventListener("relayd-clipboard-content", receive);
    const diverted = taken("read");
    removeEventListener("relayd-clipboard-content", receive);
    if (!diverted) return undefined;
    return clip
      ? Promise.resolve(convert(clip))
      : Promise.reject(new DOMException("Read permission denied.", "NotAllowedError"));
  };
  /** @param {ClipboardItem} item */
  const write = async (item) => {
    /** @type {Clip} */
    const clip = {};
    for (const type of item.types) {
      if (type.startsWith("text/")) clip[type] = await (await item.getType(type)).text();
    }
    taken("write", clip);
  };
  const { prototype } = Clipboard;
  wrap(prototype, "writeText", (text) =>
    taken("write", { "text/plain": String(text) }) ? Promise.resolve() : undefined,
  );
  wrap(prototype, "write", (items) => (taken("ask") ? write(items[0]) : undefined));
  wrap(
    prototype,
    "readText",
    reading((clip) => clip["text/plain"] ?? ""),
  );
  wrap(
    prototype,
    "read",
    reading((clip) => {
      const blobs = Object.entries(clip).map(([type, text]) => [type, new Blob([text], { type })]);
      return blobs.length > 0 ? [new ClipboardItem(Object.fromEntries(blobs))] : [];
    }),
  );
}
