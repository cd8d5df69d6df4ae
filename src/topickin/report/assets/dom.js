// Elements, numbers and downloads. Text reaches the page only as text nodes, never as markup.

const SVG = "http://www.w3.org/2000/svg";

/** An element. `tag` may carry classes, as in "p.quiet". A child that is false or null is skipped. */
export function element(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

export function svgElement(name, attributes, ...children) {
  const node = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

export const link = (href, ...children) => element("a", { href }, ...children);
export const quiet = (...children) => element("p.quiet", {}, ...children);
export const columns = (...children) => element("div.columns", {}, ...children);
export const stack = (...children) => element("div.stack", {}, ...children);

export function section(title, note, ...children) {
  return element("section", {}, element("h2", {}, title), note && quiet(note), ...children);
}

/** Links to the views before and after this one. An address is missing at either end. */
export function stepLinks([before, after], [back, forth]) {
  return element("p.steps", {}, before && link(before, `← ${back}`), after && link(after, `${forth} →`));
}

/** A list of [term, value] pairs. A pair without a value is skipped. */
export function definitions(className, pairs) {
  const entry = ([term, value]) => element("div", {}, element("dt", {}, term), element("dd", {}, value));
  return element(`dl.${className}`, {}, pairs.filter(([, value]) => value).map(entry));
}

/** A menu of [value, text] pairs. */
export function menu(id, label, options, chosen, choose) {
  const entries = options.map(([value, text]) => new Option(text, value, false, value === chosen));
  return element(
    "select",
    { id, ariaLabel: label, onchange: (event) => choose(event.target.value) },
    entries,
  );
}

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const whole = (value) => WHOLE.format(value);
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${(100 * share).toFixed(share < 0.00995 ? 2 : share < 0.0995 ? 1 : 0)}%`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: name.replace(/[^\p{L}\p{N}.]+/gu, "-").toLowerCase() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Save the `fields` of some objects. The byte-order mark tells Excel that the file is UTF-8. */
export function downloadCsv(name, fields, rows) {
  const lines = [fields, ...rows.map((row) => fields.map((field) => row[field]))];
  download(`${name}.csv`, "text/csv", `\ufeff${lines.map((line) => `${line.map(csvCell)}\r\n`).join("")}`);
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const inert = /^\s*[=+\-@]/.test(value) ? `'${value}` : value; // a spreadsheet would run it as a formula
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
