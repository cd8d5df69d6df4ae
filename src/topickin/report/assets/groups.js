// Shares by group: all groups in a heat map, and "What is in this group, or this period?"

import { adjust } from "./address.js";
import { chart } from "./chart.js";
import { capitalised, columns, counted, element, menu, percent, quiet, section, stepLinks } from "./dom.js";
import { entries, itemEntry } from "./lists.js";
import { heatChart } from "./matrices.js";
import {
  groupAddress,
  itemNoun,
  items,
  model,
  periodName,
  shareRows,
  subjectOf,
  themes,
  topics,
} from "./model.js";
import { labelOf, subjectFields } from "./names.js";

const [MOST_COLUMNS, MOST_BARS, MOST_EXAMPLES] = [20, 12, 10];
const LEAST_SHARE = 0.002;
const DATE = /^\d{4}(-|$)/; // such dates sort as text

export function groupsView(settings) {
  const groups = model.groups.find(({ column }) => column === settings.by) ?? model.groups[0];
  if (!groups) return null;
  const theme = subjectOf(`theme ${settings.within}`);
  const across = theme ? theme.topics.slice(0, MOST_COLUMNS) : themes;
  const shares = across.map((subject) => shareRows(groups, subject).map((row) => row.share));
  const rows = groups.labels.map((label, at) => {
    const cells = shares.map((column) => column[at]);
    return {
      label,
      href: groupAddress(groups, label),
      ...groups.shortened[at],
      cells,
      top: cells.indexOf(Math.max(...cells)),
    };
  });
  // Groups with the same leading column stand together, which makes the pattern a staircase.
  rows.sort((a, b) => a.top - b.top || b.cells[b.top] - a.cells[a.top]);

  const columnOptions = model.groups.map(({ column }) => [column, `By ${column}`]);
  const themeOptions = [
    ["", "All themes"],
    ...themes.map((each) => [String(each.number), `Topics of ${labelOf(each)}`]),
  ];
  const controls = element(
    "div.controls",
    {},
    columnOptions.length > 1 && menu("by", "Column", columnOptions, groups.column, (by) => adjust({ by })),
    menu("within", "Topics", themeOptions, settings.within, (within) => adjust({ within })),
  );
  const title = `By ${groups.column}`;
  const caption = {
    title: `${theme ? "Topics" : "Themes"} by ${groups.column}`,
    note: "The share of each group, in percent. Open a group to see its topics.",
    controls,
  };
  return { title, parts: [element("h1", {}, title), heatChart(caption, across, rows)] };
}

export const periodView = ({ period }) => groupPage(model.time, period);
export const groupView = ({ group, by }) =>
  groupPage(
    model.groups.find(({ column }) => column === by),
    group,
  );

function groupPage(shares, label) {
  const at = shares?.labels.indexOf(label) ?? -1;
  if (at < 0) return null;
  const kind = capitalised(shares.period ?? shares.column);
  const neighbours = [at - 1, at + 1]
    .map((other) => shares.labels[other])
    .map((other) => other && groupAddress(shares, other));
  const heading = element(
    "hgroup",
    {},
    element("div.head", {}, quiet(kind), shares.period && stepLinks(neighbours, ["Earlier", "Later"])),
    element("h1", {}, shares.period ? periodName(label) : label),
    quiet(counted(shares.documents[at], shares.noun)),
  );
  const about = `${kind} ${label}`;
  const rowsOf = (subjects) => subjects.map((subject) => shareIn(shares, at, subject));
  const largest = (rows) => rows.sort((a, b) => b.share - a.share).slice(0, MOST_BARS);
  const note = "The share here, and its ratio to the usual share.";
  const bars = (title, subjects) =>
    chart("bars", { title, note, about }, () => ({
      rows: largest(rowsOf(subjects)).filter((row) => row.share >= LEAST_SHARE),
      columns: ["topic", "name", "share", "low", "high", "usual"],
    }));
  const charts = columns(bars("Topics", topics), bars("Themes", themes));
  return { title: about, parts: [heading, charts, examples(shares, at)] };
}

function shareIn(shares, at, subject) {
  const rows = shareRows(shares, subject);
  const total = (value) => rows.reduce((sum, row) => sum + value(row) * row.documents, 0);
  const usual = total((row) => row.share) / total(() => 1);
  const { share, low, high } = rows[at];
  const note = `${percent(share)} · ×${(share / usual).toFixed(share < 10 * usual ? 1 : 0)}`;
  return { ...subjectFields(subject), label: labelOf(subject), value: share, note, share, low, high, usual };
}

/** The group's first items, where the page knows each item's group. */
function examples(shares, at) {
  const column = model.details.indexOf(shares.column);
  const [label, next = "9999"] = shares.labels.slice(at);
  const isInPeriod = (date) => DATE.test(date) && DATE.test(label) && label <= date && date < next;
  const holds = shares.period ? isInPeriod : (group) => group === label;
  const members = column < 0 ? [] : items.filter((item) => holds(item.details[column]));
  const list = section(
    `${capitalised(itemNoun)}s`,
    "",
    entries(members.slice(0, MOST_EXAMPLES).map((item) => itemEntry(item, ""))),
  );
  list.classList.add("two-columns");
  return members.length > 0 && list;
}
