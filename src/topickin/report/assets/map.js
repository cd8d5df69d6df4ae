// The map of themes and topics. report/layout.py has placed the tiles; their labels are fitted here.

import { chart } from "./chart.js";
import { items, model, subjectOf, terms } from "./model.js";
import { nameOf, subjectFields } from "./names.js";

const PADDING = 5;
const [LEAST_SIZE, MOST_SIZE, EXAMPLE_SIZE] = [10, 16, 11];
const LEAST_LETTERS = 8; // a shorter start of a name, such as "Call of…", says nothing
// A line may end after a space or a hyphen, or within a long run of Chinese. A slash stays with the word before it.
const UNBROKEN = /(\p{Script=Han}{3}(?=\p{Script=Han}{3})|[^ ]+?(-(?=\w)|(?= |$)))( \/)? */gu;
const ruler = document.createElement("canvas").getContext("2d");
const widths = new Map();

/** The map of one theme's topics, or without one of the whole model. */
export function topicMap(caption, theme) {
  return chart("map", caption, ({ width, narrow }) => {
    const tiles = model.maps[narrow ? "narrow" : "wide"][theme?.key ?? "all"];
    const rows = tiles.map(([key, x, y, x2, y2]) => {
      const subject = subjectOf(key);
      const tile = { ...subjectFields(subject), share: subject.share, x, y, x2, y2 };
      if (!subject.theme) return tile;
      const room = { width: (x2 - x) * (width - 8) - 1.6 * PADDING, height: y2 - y - 1.4 * PADDING };
      return { ...tile, theme: nameOf(subject.theme), ...tileLabel(subject, room) };
    });
    return { rows, height: Math.max(...rows.map((row) => row.y2)) };
  });
}

/** The `lines` of the name at a `size` that fits, and below them as many `examples` as do. */
function tileLabel(topic, { width, height }) {
  const name = nameOf(topic);
  const largest = Math.min(MOST_SIZE, Math.round(Math.sqrt(Math.max(width * height, 0)) / 8));
  for (let size = Math.max(largest, LEAST_SIZE + 1); size >= LEAST_SIZE; size--) {
    const lines = wrapped(name, size, { width, height });
    if (!lines) continue;
    const rest = { width, height: Math.min(height - lines.length * (size + 2) - 4, 6 * (EXAMPLE_SIZE + 2)) };
    const examples = examplesOf(topic);
    const lists = examples.map((_, at) => examples.slice(0, examples.length - at).join("\u00a0· "));
    return { lines, size, examples: width > 90 ? firstFitting(lists, EXAMPLE_SIZE, rest) : [] };
  }
  return {
    lines: firstFitting(openings(name), LEAST_SIZE, { width, height }),
    size: LEAST_SIZE,
    examples: [],
  };
}

/** Ever shorter starts of a name: its first terms whole, then the first words of its first term. */
function openings(name) {
  const startsOf = (text, gap) => [...text.matchAll(gap)].map(({ index }) => text.slice(0, index)).reverse();
  const wholeTerms = startsOf(name, /, | \/ /g);
  const cut = startsOf(wholeTerms.at(-1) ?? name, / /g).filter((start) => start.length >= LEAST_LETTERS);
  return [...wholeTerms, ...cut.map((start) => `${start}…`)];
}

function firstFitting(texts, size, room) {
  for (const text of texts) {
    const lines = wrapped(text, size, room);
    if (lines) return lines;
  }
  return [];
}

/** The lines of a text, or null if it does not fit. */
function wrapped(text, size, { width, height }) {
  const lines = [];
  let used = Infinity;
  for (const word of text.match(UNBROKEN) ?? []) {
    const needed = size * widthOf(word.trimEnd());
    if (used + needed > width) {
      lines.push("");
      used = 0;
    }
    if (needed > width || lines.length * (size + 2) > height) return null;
    lines[lines.length - 1] += word;
    used += size * widthOf(word);
  }
  return lines;
}

/** In units of the font's size. */
function widthOf(word) {
  if (!widths.size) ruler.font = `12px ${model.styles.light.font}`;
  if (!widths.has(word)) widths.set(word, ruler.measureText(word).width / 12);
  return widths.get(word);
}

/** More of a topic than its name says: the well-known items of a collective model, or else further terms. */
function examplesOf(topic) {
  const isNamed = model.facts.model === "collective" && items[0].name;
  const examples = isNamed
    ? topic.items.map(([item]) => items[item])
    : topic.summary.map((term) => terms[term]);
  const labels = new Set(examples.map(({ label }) => label));
  return [...labels].filter((label) => !nameOf(topic).includes(label.slice(0, 12)));
}
