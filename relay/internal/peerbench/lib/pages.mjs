// The pages that the `pages` phase reads: saved ones from a folder, or else generated ones.
import fs from "node:fs";
import path from "node:path";

/** @typedef {{name: string, html: string}} Page */

/**
 * @param {string} folder Empty for the generated pages.
 * @returns {{source: string, pages: Page[]}} `source` is a sentence for the report.
 */
export function loadPages(folder) {
  if (folder) {
    const pages = savedPages(folder);
    return { source: `Pages: ${pages.length} saved in ${folder}.`, pages };
  }
  return {
    source:
      "Pages: generated, because RELAYD_TESTDATA is not set. " +
      "Figures for pages and memory cannot be compared with those in docs/measurements.md.",
    pages: [
      { name: "short-article", html: article(5) },
      { name: "catalogue", html: catalogue(150) },
      { name: "long-article", html: article(120) },
    ],
  };
}

/** @param {string} folder */
function savedPages(folder) {
  const files = fs.readdirSync(folder).filter((file) => file.endsWith(".html"));
  return files.map((file) => {
    const html = fs.readFileSync(path.join(folder, file), "utf8");
    // A content security policy does not stop a meta refresh from leaving the page.
    return {
      name: path.basename(file, ".html"),
      html: html.replace(/<meta[^>]*http-equiv\s*=\s*["']?refresh[^>]*>/gi, ""),
    };
  });
}

/**
 * @param {string} title
 * @param {string} body
 */
export const htmlPage = (title, body) =>
  `<!doctype html><html lang="en"><title>${title}</title><h1>${title}</h1>${body}`;

/**
 * @param {number} count
 * @param {(index: number) => string} item
 */
export const repeat = (count, item) => Array.from({ length: count }, (_, index) => item(index)).join("");

/** @param {number} sections */
function article(sections) {
  const contents = repeat(sections, (i) => `<li><a href="#section-${i}">Section ${i}</a>`);
  /** @param {number} i */
  const paragraph = (i) =>
    `<p>Tide gauge ${i} records the height of the water <em>every six minutes</em>. Its readings are checked against ` +
    `<a href="#gauge-${i}">the nearest gauge</a> and published in the <a href="#table-${i}">yearly tables</a>.`;
  const body = repeat(
    sections,
    (i) => `<section id="section-${i}"><h2>Section ${i}</h2>${repeat(4, paragraph)}</section>`,
  );
  return htmlPage("Tides", `<nav aria-label="Contents"><ul>${contents}</ul></nav><main>${body}</main>`);
}

/** @param {number} products */
function catalogue(products) {
  /** @param {number} i */
  const product = (i) =>
    `<li><h2><a href="#product-${i}">Product ${i}</a></h2><p>${(i * 37) % 100}.00 each</p>` +
    `<label>Quantity <select><option>1<option>2<option>3</select></label> <button>Add product ${i}</button>`;
  const search = `<form role="search"><input aria-label="Search"> <button>Search</button></form>`;
  const style = `<style>ul { display: grid; grid-template-columns: repeat(4, 1fr) }</style>`;
  return htmlPage("Catalogue", `${style}${search}<main><ul>${repeat(products, product)}</ul></main>`);
}
