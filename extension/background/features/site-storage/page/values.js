"use strict";
// Writes IndexedDB values as JSON and reads them back. The tags are Playwright's, with more kinds.

relayd.define("site-storage/values.js", ({ module }) => {
  const VIEWS = new Map(
    Object.entries({
      i8: "Int8Array",
      ui8: "Uint8Array",
      ui8c: "Uint8ClampedArray",
      i16: "Int16Array",
      ui16: "Uint16Array",
      i32: "Int32Array",
      ui32: "Uint32Array",
      f16: "Float16Array",
      f32: "Float32Array",
      f64: "Float64Array",
      bi64: "BigInt64Array",
      bui64: "BigUint64Array",
      dv: "DataView",
    }),
  );
  const CONSTANTS = new Map(
    Object.entries({
      undefined,
      null: null,
      NaN: Number.NaN,
      Infinity: 1 / 0,
      "-Infinity": -1 / 0,
      "-0": -0,
    }),
  );

  /** A value that the browser lets nobody copy out. */
  class UnsavableValue extends Error {}

  /** @param {Uint8Array} bytes */
  function toBase64(bytes) {
    let binary = "";
    for (let at = 0; at < bytes.length; at += 8192)
      binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
    return btoa(binary);
  }

  /** @param {string} base64 */
  function fromBase64(base64) {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
  }

  /**
   * Does not wait, so that a transaction stays open around it.
   * @param {unknown} root
   * @param {(bytes: number) => void} countBytes throws once the state is too large
   * @param {(() => Promise<void>)[]} later receives the steps that complete the result
   * @throws {UnsavableValue}
   */
  function encodeStored(root, countBytes, later) {
    /** @type {Map<object, number>} */
    const ids = new Map();
    /** @param {any} value @returns {unknown} */
    const encode = (value) => {
      countBytes(typeof value === "string" ? value.length : 1);
      for (const [v, constant] of CONSTANTS) if (Object.is(value, constant)) return { v };
      if (typeof value === "bigint") return { bi: String(value) };
      if (typeof value !== "object") return value;
      if (ids.has(value)) return { ref: ids.get(value) };
      const id = ids.size + 1;
      ids.set(value, id);
      return Object.assign(encodeObject(value), { id });
    };
    /** @param {object} value */
    const members = (value) => Object.entries(value).map(([k, v]) => ({ k, v: encode(v) }));
    /** @param {Uint8Array} bytes */
    const binary = (bytes) => {
      countBytes(bytes.length);
      return toBase64(bytes);
    };
    /** @param {any} value @returns {object} */
    const encodeObject = (value) => {
      const kind = Object.prototype.toString.call(value).slice(8, -1);
      const view = [...VIEWS].find(([, name]) => name === kind);
      if (view)
        return {
          ta: { k: view[0], b: binary(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) },
        };
      switch (kind) {
        case "Object":
          return { o: members(value) };
        case "Array": {
          const keys = Object.keys(value);
          const plain = keys.length === value.length && keys.every((key, at) => key === String(at));
          return plain ? { a: value.map(encode) } : { o: members(value), length: value.length };
        }
        case "Map":
          return { m: [...value].map(([k, v]) => ({ k: encode(k), v: encode(v) })) };
        case "Set":
          return { s: [...value].map(encode) };
        case "Date":
          return { d: value.toJSON() };
        case "RegExp":
          return { r: { p: value.source, f: value.flags } };
        case "Error":
          return {
            e: { n: value.name, m: value.message, s: value.stack },
            ...("cause" in value && { cause: encode(value.cause) }),
          };
        case "ArrayBuffer":
          return { ab: { b: binary(new Uint8Array(value)) } };
        case "Boolean":
        case "Number":
        case "String":
        case "BigInt":
          return { boxed: encode(value.valueOf()) };
        case "Blob":
        case "File": {
          countBytes(value.size);
          const blob = { b: "", type: value.type, name: value.name, lastModified: value.lastModified };
          later.push(async () => {
            blob.b = toBase64(new Uint8Array(await value.arrayBuffer()));
          });
          return { blob };
        }
        case "CryptoKey": {
          if (!value.extractable) throw new UnsavableValue("a CryptoKey that is not extractable");
          const cryptoKey = { jwk: {}, algorithm: encode(value.algorithm), usages: value.usages };
          later.push(async () => {
            cryptoKey.jwk = await crypto.subtle.exportKey("jwk", value);
          });
          return { cryptoKey };
        }
        default:
          throw new UnsavableValue(`a value of the type ${kind}`);
      }
    };
    return encode(root);
  }

  /**
   * @param {any} encoded
   * @param {Map<number, unknown>} [seen]
   * @returns {Promise<any>}
   */
  async function decodeStored(encoded, seen = new Map()) {
    if (typeof encoded !== "object" || encoded === null) return encoded;
    /** @template T @param {T} value */
    const keep = (value) => {
      seen.set(encoded.id, value);
      return value;
    };
    /** @param {unknown} part */
    const decode = (part) => decodeStored(part, seen);
    const { a, o, m, s, e, ta, blob, cryptoKey } = encoded;
    if (CONSTANTS.has(encoded.v)) return CONSTANTS.get(encoded.v);
    if ("ref" in encoded && seen.has(encoded.ref)) return seen.get(encoded.ref);
    if ("bi" in encoded) return BigInt(encoded.bi);
    if ("d" in encoded) return keep(new Date(encoded.d ?? Number.NaN));
    if ("boxed" in encoded) return keep(Object(await decode(encoded.boxed)));
    if (encoded.r) return keep(new RegExp(encoded.r.p, encoded.r.f));
    if (encoded.ab) return keep(fromBase64(encoded.ab.b).buffer);
    if (VIEWS.has(ta?.k)) {
      const View = Reflect.get(globalThis, VIEWS.get(ta.k) ?? "");
      return keep(new View(fromBase64(ta.b).buffer));
    }
    if (blob) {
      const parts = [fromBase64(blob.b)];
      return keep(blob.name === undefined ? new Blob(parts, blob) : new File(parts, blob.name, blob));
    }
    if (cryptoKey) {
      const algorithm = await decode(cryptoKey.algorithm);
      return keep(await crypto.subtle.importKey("jwk", cryptoKey.jwk, algorithm, true, cryptoKey.usages));
    }
    if (e) {
      const error = keep(Object.assign(new Error(e.m), { name: e.n, stack: e.s }));
      if ("cause" in encoded) Object.defineProperty(error, "cause", { value: await decode(encoded.cause) });
      return error;
    }
    if (a) {
      const list = keep(/** @type {unknown[]} */ ([]));
      for (const item of a) list.push(await decode(item));
      return list;
    }
    if (o) {
      const object = keep("length" in encoded ? new Array(encoded.length) : {});
      // Plain assignment would lose a member named __proto__.
      for (const { k, v } of o)
        Object.defineProperty(object, k, { value: await decode(v), enumerable: true });
      return object;
    }
    if (m) {
      const map = keep(new Map());
      for (const { k, v } of m) map.set(await decode(k), await decode(v));
      return map;
    }
    if (s) {
      const set = keep(new Set());
      for (const item of s) set.add(await decode(item));
      return set;
    }
    throw new Error(`a value has the unknown tag ${JSON.stringify(Object.keys(encoded)[0])}`);
  }

  module.exports = { decodeStored, encodeStored, UnsavableValue };
});
