// Tells a GraphQL request that only reads from one that may write.

const REQUEST_KEYS = new Set(["query", "variables", "operationName", "extensions", "id", "documentId"]);
const TOKEN = /"""(?:\\"""|[\s\S])*?"""|"(?:\\.|[^"\\\n\r])*"|#[^\n\r]*|[_A-Za-z]\w*|\.\.\.|[^\s,]/g;
const KEYWORDS = new Set(["query", "mutation", "subscription", "fragment"]);
const NAME = /^[_A-Za-z]\w*$/;

/**
 * @typedef {object} Operation
 * @property {string} name Empty if it has none.
 * @property {string} storedAs The hash or id of a persisted one.
 * @property {boolean} reads False too where the request does not say.
 */

/**
 * @param {string} source
 * @returns {{keyword: string, name: string}[] | null} null unless it is an executable document
 */
function definitionsIn(source) {
  const tokens = (source.match(TOKEN) ?? []).filter((token) => !token.startsWith("#"));
  const definitions = [];
  let [depth, between] = [0, true];
  for (const [index, token] of tokens.entries()) {
    const next = tokens[index + 1] ?? "";
    if (between) {
      const shorthand = token === "{" && (NAME.test(next) || next === "...");
      if (!shorthand && !KEYWORDS.has(token)) return null;
      definitions.push({
        keyword: shorthand ? "query" : token,
        name: !shorthand && NAME.test(next) ? next : "",
      });
    }
    if (token === "{" || token === "(") depth++;
    if ((token === "}" || token === ")") && --depth < 0) return null;
    between = token === "}" && depth === 0;
  }
  return between && definitions.length > 0 ? definitions : null;
}

/**
 * @param {any} request
 * @returns {Operation | null}
 */
function operationOf(request) {
  if (typeof request !== "object" || request === null) return null;
  if (!Object.keys(request).every((key) => REQUEST_KEYS.has(key))) return null;
  const asked = typeof request.operationName === "string" ? request.operationName : "";
  const storedAs = String(request.extensions?.persistedQuery?.sha256Hash ?? request.documentId ?? "");
  if (typeof request.query !== "string")
    return storedAs && (asked || request.extensions) ? { name: asked, storedAs, reads: false } : null;
  const operations = definitionsIn(request.query)?.filter(({ keyword }) => keyword !== "fragment");
  if (!operations?.length) return null;
  const named = operations.filter(({ name }) => name === asked);
  const candidates = asked && named.length > 0 ? named : operations;
  const mutation = candidates.find(({ keyword }) => keyword === "mutation");
  return { name: (mutation ?? candidates[0]).name, storedAs, reads: !mutation };
}

/**
 * @param {unknown} body parsed: one request, or a batch
 * @returns {Operation[] | null} null unless all of it is GraphQL
 */
export function graphqlOperations(body) {
  const operations = [body].flat().map(operationOf);
  return operations.length > 0 && operations.every((each) => each !== null) ? operations : null;
}
