// Draw the specifications of report/charts.py as still SVG with real links, and offer them for download.

import { download, downloadCsv, element, quiet, svgElement } from "./dom.js";
import { model } from "./model.js";

const NARROW = 520;
const FRAME = 20; // pixels around a saved picture
const ERRORS_ONLY = 1;
// A saved picture's links would lead nowhere, and XML allows no control characters.
const LINKS_AND_CONTROLS = /<\/?a\b[^>]*>|[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g;
const charts = new WeakMap();

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/**
 * A titled chart with its downloads. It is empty until `drawCharts` has run.
 *
 * `content({width, narrow})` gives its `rows`, and may give a `height` and other `columns` for the CSV file.
 */
export function chart(kind, { title, note, controls, about }, content) {
  const fullTitle = about ? `${about}: ${title}` : title;
  const canvas = element("div.chart", { role: "group", ariaLabel: fullTitle });
  const specification = () => specify(kind, content, canvas.clientWidth);
  const saveSvg = async () => {
    const { width, ...shown } = specification();
    const framed = { ...shown, title: fullTitle, padding: FRAME, width: width + 2 * FRAME };
    if (framed.autosize === "none") framed.autosize = "pad"; // to make room for the title
    const view = await embed(framed, model.styles.light);
    download(`${fullTitle}.svg`, "image/svg+xml", (await view.toSVG()).replace(LINKS_AND_CONTROLS, ""));
    view.finalize();
  };
  const saveCsv = () => {
    const { usermeta, data } = specification();
    downloadCsv(fullTitle, usermeta.columns, data.values);
  };
  charts.set(canvas, specification);
  const heading = captionWith(title, { SVG: saveSvg, CSV: saveCsv });
  return element("section", {}, heading, note && quiet(note), controls, canvas);
}

/** A section's heading, with a download button for each format. */
export function captionWith(title, downloads) {
  const button = ([format, onclick]) =>
    element("button.plain", { onclick, ariaLabel: `Download ${title} as ${format}` }, `↓ ${format}`);
  return element("div.caption", {}, element("h2", {}, title), Object.entries(downloads).map(button));
}

export function drawCharts(root) {
  const jobs = [...root.querySelectorAll(".chart")].map((canvas) => [canvas, charts.get(canvas)()]);
  return Promise.all(jobs.map(([canvas, specification]) => draw(canvas, specification)));
}

function specify(kind, content, width) {
  const narrow = width < NARROW;
  const base = model.charts[narrow ? "narrow" : "wide"][kind];
  const { rows, height = base.height, columns = base.usermeta.columns } = content({ width, narrow });
  const values = rows.map((row, at) => ({ row: at, ...row }));
  // Vega-Lite would take the step itself, but warns when it must also fit the width.
  const pixels = height.step ? height.step * new Set(values.map(({ row }) => row)).size : height;
  return { ...base, width, height: pixels, usermeta: { columns }, data: { values } };
}

async function embed(specification, config) {
  // With `ast`, Vega interprets its expressions: the page's policy forbids compiling them.
  const options = { config, ast: true, mode: "vega-lite", renderer: "svg", logLevel: ERRORS_ONLY };
  const still = { actions: false, defaultStyle: false, tooltip: false, hover: false };
  return (await vegaEmbed(element("div"), specification, { ...options, ...still })).view;
}

async function draw(canvas, specification) {
  const view = await embed(specification, model.styles[darkScheme.matches ? "dark" : "light"]);
  const drawn = view.container().querySelector("svg");
  view.finalize();
  // A fresh root has none of Vega's listeners, which would follow links by script and hide them from Tab.
  const picture = drawn.cloneNode();
  picture.append(...drawn.children);
  for (const node of picture.querySelectorAll("path, text")) {
    const { href, tooltip } = markOf(node);
    if (tooltip) node.classList.add("has-tooltip");
    if (!href?.startsWith("#")) continue;
    const anchor = svgElement("a", { href, "aria-label": tooltip.title });
    if (markOf(node).opacity === 0) anchor.tabIndex = -1; // Tab would stop at every point of every line
    node.replaceWith(anchor);
    anchor.append(node);
  }
  canvas.replaceChildren(picture);
}

/** What Vega knows of the mark that a node shows. */
export const markOf = (node) => node.__data__ ?? {};
