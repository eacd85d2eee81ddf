// The web APIs that goja lacks. Functions whose names start with "host" are written in Go.

/** Only the user name and password can be set. Other parts throw, rather than leave the rest stale. */
globalThis.URL = class URL {
  #parts;

  constructor(input, base) {
    this.#parts = base === undefined ? hostParseUrl(`${input}`) : hostParseUrl(`${input}`, `${base}`);
    if (!this.#parts) throw new TypeError("Failed to construct 'URL': Invalid URL");
  }

  static {
    for (const part of Object.keys(hostParseUrl("http://a.test"))) {
      Object.defineProperty(URL.prototype, part, {
        get() {
          return this.#parts[part];
        },
        set(value) {
          this.#parts = hostSetUrlPart(this.href, part, value);
        },
      });
    }
  }

  static parse(input, base) {
    try {
      return new URL(input, base);
    } catch {
      return null;
    }
  }

  static canParse(input, base) {
    return URL.parse(input, base) !== null;
  }

  get searchParams() {
    return new URLSearchParams(this.search);
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }
};

/** It can only be iterated. */
globalThis.URLSearchParams = class URLSearchParams {
  #pairs;

  constructor(query) {
    const pairs = query.replace(/^\?/, "").replaceAll("+", " ").split("&").filter(Boolean);
    this.#pairs = pairs.map((pair) => /^([^=]*)=?(.*)$/.exec(pair).slice(1).map(decodeURIComponent));
  }

  [Symbol.iterator]() {
    return this.#pairs.values();
  }
};

globalThis.TextEncoder = class TextEncoder {
  encode(text = "") {
    return new Uint8Array(hostEncodeUtf8(`${text}`.toWellFormed()));
  }

  encodeInto(text, destination) {
    const [read, bytes] = hostEncodeUtf8Prefix(`${text}`.toWellFormed(), destination.length);
    destination.set(new Uint8Array(bytes));
    return { read, written: bytes.byteLength };
  }
};

/** Go's JSON decoder repairs a lone surrogate in silence, so it is caught on this side. */
globalThis.encodeResult = (result) =>
  JSON.stringify(result ?? null, (_key, value) => {
    if (typeof value === "string" && !value.isWellFormed()) {
      throw new Error(`The result contains a lone surrogate: ${JSON.stringify(value)}`);
    }
    return value;
  });
