// Turns the samples of a run into Markdown tables of medians.

/** @import { ToolResult } from "./bench.mjs" */
/** @import { Options } from "./options.mjs" */

/**
 * @typedef {object} Run
 * @property {{chromium: string, node: string, cores: number}} machine
 * @property {string} source A sentence that says which pages were used.
 * @property {{name: string}[]} pages
 * @property {Record<string, ToolResult>} results
 */

const PAGE_METRICS = [
  "snapshot ms",
  "snapshot bytes",
  "navigate ms",
  "navigate + snapshot ms",
  "screenshot ms",
];

/**
 * @param {Run} run
 * @param {Options} options
 */
export function renderReport({ machine, source, pages, results }, options) {
  const tools = Object.keys(results);
  const columns = Object.values(results);
  const metrics = [
    ...new Set(columns.flatMap(({ samples, failures }) => Object.keys({ ...samples, ...failures }))),
  ];
  const pageMetrics = options.phases.includes("pages") ? PAGE_METRICS : [];

  /** @type {(label: string, metric: string) => string[]} */
  const metricRow = (label, metric) => [label, ...columns.map((result) => cell(result, metric))];
  /** @type {(title: string, rows: string[][]) => string[]} */
  const table = (title, rows) => {
    if (rows.length === 0) return [];
    const lines = [[title, ...tools], ["---", ...tools.map(() => "--:")], ...rows];
    return [...lines.map((cells) => `| ${cells.join(" | ")} |`), ""];
  };

  const summary = [
    ["version", ...columns.map(({ version }) => version ?? "-")],
    ...metrics
      .filter((metric) => !metric.includes("/") || metric.startsWith("tools/"))
      .map((metric) => metricRow(metric, metric)),
    ...pageMetrics.map((metric) => [
      `${metric}, median page`,
      ...columns.map((result) => overPages(result, metric, pages, median)),
    ]),
  ];
  if (pageMetrics.length > 0) {
    summary.push([
      "snapshot bytes, all pages",
      ...columns.map((result) => overPages(result, "snapshot bytes", pages, sum)),
    ]);
  }
  return [
    `${machine.chromium}, Node ${machine.node}, ${machine.cores} cores. Medians of ${options.runs} runs (tables: ${options.tableRuns}).`,
    source,
    "",
    ...table("summary", summary),
    ...pageMetrics.flatMap((metric) =>
      table(
        metric,
        pages.map(({ name }) => metricRow(name, `${metric}/${name}`)),
      ),
    ),
    ...options.rows.flatMap((rows) => {
      const own = metrics.filter((metric) => metric.endsWith(`/${rows} rows`));
      return table(
        `${rows} rows`,
        own.map((metric) => metricRow(metric.split("/")[0], metric)),
      );
    }),
    ...tools.flatMap((tool) =>
      Object.entries(results[tool].failures).map(([metric, [first]]) => `- ${tool}, ${metric}: ${first}`),
    ),
    "",
  ].join("\n");
}

/**
 * @param {ToolResult} result
 * @param {string} metric
 */
function cell({ samples, failures }, metric) {
  if (!samples[metric]) return failures[metric] ? "failed" : "-";
  return (
    formatNumber(median(samples[metric])) + (failures[metric] ? ` (${failures[metric].length} failed)` : "")
  );
}

/**
 * Combines the medians of all pages. A tool that lacks a figure for any page gets none.
 * @param {ToolResult} result
 * @param {string} metric
 * @param {{name: string}[]} pages
 * @param {(values: number[]) => number} combine
 */
function overPages({ samples }, metric, pages, combine) {
  const perPage = pages.map(({ name }) => samples[`${metric}/${name}`]);
  return perPage.every(Boolean) ? formatNumber(combine(perPage.map(median))) : "-";
}

/** @param {number[]} values */
function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {number[]} values */
function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** @param {number} value */
function formatNumber(value) {
  return value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 2 : 0 });
}
