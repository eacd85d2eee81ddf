"use strict";
// The walks that are under way. The worker draws nodes from each as it needs them.

const MAX_OPEN_READINGS = 12;
// Longer turns would freeze the page, and outlast a deadline.
const READING_TURN_MS = 250;
// One huge text gives any number of items, and the rest wait here until they are asked for.
const MAX_ITEMS_AT_ONCE = 256;

/**
 * @typedef {{kind: "outline" | "markdown", root?: Where, interactive?: boolean, find?: string}} ReadingOptions
 * @typedef {{walk: VisibleWalk, source: {items: Item[]}, filters: ItemFilter[]}} Reading
 */

/** @type {Map<string, Reading>} */
const readings = new Map();

/**
 * @param {ReadingOptions} options
 * @returns {Reading}
 */
function startReading({ kind, root, interactive, find }) {
  const source = kind === "markdown" ? new Markdown() : new Outline();
  if (find && source instanceof Outline) source.maxOptions = Infinity;
  const filters = [...(find ? [matchesInContext(find)] : []), ...(interactive ? [controlsOnly] : [])];
  const element = root ? targetOf(root) : pageRoot();
  if (root && !sightInPlace(element)) throw notVisible(element);
  return { walk: new VisibleWalk(element, source), source, filters };
}

/**
 * @param {{id: string, options?: ReadingOptions, bytes: number}} input options start a reading
 * @returns {{nodes: WireNode[], done: boolean}} unless time runs short, more than fits into `bytes`
 */
function readOn({ id, options, bytes }) {
  if (options) readings.set(id, startReading(options));
  if (readings.size > MAX_OPEN_READINGS) readings.delete(readings.keys().next().value ?? "");
  const reading = readings.get(id);
  if (!reading) throw new PageError("stale_ref", "The cursor has expired.", "Start again without it.");
  const { walk, source, filters } = reading;
  if (!options) walk.resume();

  /** @type {WireNode[]} */
  const nodes = [];
  const rows = new Map();
  const turnEnd = performance.now() + READING_TURN_MS;
  let size = 0;
  let steps = 0;
  const enough = () => {
    while (source.items.length > 0 && size <= bytes) {
      const taken = source.items.splice(0, MAX_ITEMS_AT_ONCE);
      for (const item of filters.reduce((items, filter) => items.flatMap(filter), taken)) {
        nodes.push(wireNode(item, rows, true));
        size += item.name.length + (item.element ? item.role.length + 8 : 0);
      }
    }
    return size > bytes || (++steps % 512 === 0 && performance.now() > turnEnd);
  };
  walk.run(enough);
  enough();
  const done = walk.done && source.items.length === 0;
  if (done) readings.delete(id);
  return { nodes, done };
}
