// Lists and tables of subjects and items, which several views show.

import { adjust } from "./address.js";
import { captionWith } from "./chart.js";
import { counted, downloadCsv, element, link, percent, quiet, svgElement } from "./dom.js";
import { keyWords, model, sizeNoun, subjectOf, terms } from "./model.js";
import { nameOf } from "./names.js";

function coloured(node, subject) {
  node.style.setProperty("--colour", model.styles.light.range.category[subject.colour]);
  return node;
}

export const subjectLink = (subject) =>
  coloured(element("a.subject", { href: subject.href }, nameOf(subject)), subject);
export const summaryOf = (subject) => subject.summary.map((term) => terms[term].label).join(" · ");

/** A row of a list: a link, a figure at the right, and quiet lines below. */
export function entry(title, figure, ...lines) {
  const head = element("div.head", {}, title, element("span.figure", {}, figure));
  return element(
    "li",
    {},
    head,
    lines.filter(Boolean).map((line) => quiet(line)),
  );
}

export const entries = (rows) => (rows.length ? element("ol.entries", {}, rows) : quiet("None."));
export const subjectEntry = (subject, figure) => entry(subjectLink(subject), figure, summaryOf(subject));

/** An item, with what tells it from others of its name, and its main topic. */
export function itemEntry(item, figure, { withTopic = true } = {}) {
  const details = [item.name && `id ${item.id}`, ...item.details, counted(item.size, sizeNoun)];
  const topic = withTopic && subjectOf(item.topics[0]?.[0]);
  const facts = [
    details.filter(Boolean).join(" · "),
    topic && coloured(element("span.subject", {}, nameOf(topic)), topic),
  ];
  const text = item.snippet ? textAfterName(item) : keyWords(item).slice(0, 6).join(" · ");
  const row = entry(link(item.href, item.label), figure, text, facts);
  row.classList.add("item");
  return row;
}

/** A text that has no title is named by its first words, which the snippet need not repeat. */
export function textAfterName({ name, snippet }) {
  const start = name.replace(/…$/, "");
  if (!start || !snippet.startsWith(start) || start === name) return snippet === name ? "" : snippet;
  return `…${snippet.slice(start.length).trimStart()}`;
}

/** A sentence on what a list of [topic, share] pairs leaves out, if that is worth saying. */
export function remainder(shares) {
  const rest = 1 - shares.reduce((sum, [, share]) => sum + share, 0);
  return rest >= 0.005 ? ` Other topics make up ${percent(rest)}.` : "";
}

const FIRST_ROWS = 200;
const COLUMNS = {
  topic: { heading: "No.", value: (topic) => topic.number, rising: true },
  name: { heading: "Topic", value: nameOf, rising: true },
  theme: { heading: "Theme", value: (topic) => nameOf(topic.theme), rising: true },
  trend: { heading: "Trend", value: (topic) => topic.trend, hint: "Its share over time. Sorts by its rise." },
  share: { heading: "Share", value: (topic) => topic.share, hint: "Its part of all the data." },
  coherence: { heading: "Coherence", value: (topic) => topic.coherence, hint: model.hints.coherence },
  stability: { heading: "Stability", value: (topic) => topic.stability, hint: model.hints.stability },
};

/** Topics in a table. `sort` is a column, with "-" before it for the opposite order. */
export function topicTable(topics, { sort = "share", rows }, { omitted = [] } = {}) {
  const fields = Object.keys(COLUMNS).filter(
    (field) => COLUMNS[field].value(topics[0]) != null && !omitted.includes(field),
  );
  const field = fields.find((each) => each === sort.replace(/^-/, "")) ?? "share";
  const rising = Boolean(COLUMNS[field].rising) !== sort.startsWith("-");
  const sorted = topics.toSorted(
    (a, b) => compare(COLUMNS[field].value(a), COLUMNS[field].value(b)) * (rising ? 1 : -1),
  );
  const shown = rows === "all" || sorted.length < 1.5 * FIRST_ROWS ? sorted : sorted.slice(0, FIRST_ROWS);

  const header = (each) => {
    const onclick = () => adjust({ sort: each === sort ? `-${each}` : each });
    const button = element(
      "button",
      { id: `sort-${each}`, title: COLUMNS[each].hint ?? "", onclick },
      COLUMNS[each].heading,
    );
    const ariaSort = each !== field ? null : rising ? "ascending" : "descending";
    return element(`th.${each}`, { scope: "col", ariaSort }, button);
  };
  const row = (topic) =>
    coloured(
      element(
        "tr",
        {},
        fields.map((each) => element(`td.${each}`, {}, cell(topic, each))),
      ),
      topic,
    );
  const save = () => {
    const values = (topic) => Object.fromEntries(fields.map((each) => [each, COLUMNS[each].value(topic)]));
    downloadCsv(
      "topics",
      [...fields, "words"],
      sorted.map((topic) => ({ ...values(topic), words: summaryOf(topic) })),
    );
  };
  return element(
    "section",
    {},
    captionWith(counted(topics.length, "topic"), { CSV: save }),
    element(
      "table.topics",
      {},
      element("thead", {}, element("tr", {}, fields.map(header))),
      element("tbody", {}, shown.map(row)),
    ),
    shown.length < sorted.length &&
      element("button.more", { onclick: () => adjust({ rows: "all" }) }, `Show all ${sorted.length}`),
  );
}

const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b) : a - b);

function cell(topic, field) {
  switch (field) {
    case "topic":
      return topic.key;
    case "name":
      return [link(topic.href, nameOf(topic)), quiet(summaryOf(topic))];
    case "theme":
      return subjectLink(topic.theme);
    case "trend":
      return sparkline(topic);
    case "share":
      return shareBar(topic.share);
    default:
      return topic[field].toFixed(2);
  }
}

function shareBar(share) {
  const bar = element("span.bar", {}, percent(share));
  bar.style.setProperty("--length", `${(100 * share) / model.topics[0].share}%`);
  return bar;
}

function sparkline(topic) {
  const { times, series } = model.time;
  const [shares] = series[topic.key];
  const [start, span, top] = [times[0], times.at(-1) - times[0], Math.max(...shares, 1)];
  const points = shares.map(
    (share, at) => `${(100 * (times[at] - start)) / span},${24 - (23 * share) / top}`,
  );
  return svgElement(
    "svg",
    { viewBox: "0 0 100 25", "aria-hidden": true },
    svgElement("polygon", { points: `0,25 ${points.join(" ")} 100,25` }),
  );
}
