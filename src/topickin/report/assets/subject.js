// "What is this topic?", and the same of a theme: its words, items, neighbours and shares.

import { redraw, remember } from "./address.js";
import { chart, drawCharts } from "./chart.js";
import {
  capitalised,
  columns,
  definitions,
  element,
  percent,
  quiet,
  section,
  stack,
  stepLinks,
  whole,
} from "./dom.js";
import { entries, itemEntry, subjectEntry, subjectLink, topicTable } from "./lists.js";
import { topicMap } from "./map.js";
import {
  isLog,
  itemNoun,
  items,
  model,
  periodName,
  shareRows,
  subjectOf,
  terms,
  themes,
  topics,
} from "./model.js";
import { nameBox, nameOf, subjectFields } from "./names.js";
import { trendChart } from "./trends.js";

const MOST_GROUPS = 10;

export function topicView(settings) {
  const topic = topics.find((each) => each.key === settings.topic);
  return topic && { title: titleOf(topic), parts: [subjectHeading(topic), ...subjectParts(topic, settings)] };
}

export function themeView(settings) {
  const theme = subjectOf(`theme ${settings.theme}`);
  if (!theme) return null;
  const caption = { title: "Its topics", note: "A tile's area is the topic's share.", about: titleOf(theme) };
  const map = theme.topics.length > 1 && topicMap(caption, theme);
  const table = topicTable(theme.topics, settings, { omitted: ["theme"] });
  return {
    title: titleOf(theme),
    parts: [subjectHeading(theme), map, ...subjectParts(theme, settings), table],
  };
}

const titleOf = (subject) => `${capitalised(subject.type)} ${subject.number}, ${nameOf(subject)}`;

function subjectParts(subject, settings) {
  const about = titleOf(subject);
  const termCharts = subject.terms.map((list, kind) => termChart(subject, list, kind, settings, about));
  const groupCharts = model.groups.map((groups) => groupChart(subject, groups, about));
  const neighbours = subject.near && nearTopics(subject);
  const body = isLog
    ? columns(stack(termCharts), stack(groupCharts, neighbours))
    : columns(stack(termCharts, groupCharts), stack(leadingItems(subject), neighbours));
  return [model.time && trendChart(subject, about), body];
}

/** A topic's coherence or stability, with where it stands: the number alone tells few readers anything. */
function standing(topic, field) {
  if (topic[field] == null) return null;
  const lower = topics.filter((other) => other[field] < topic[field]).length / (topics.length - 1);
  const [side, part] = lower < 0.5 ? ["below", 1 - lower] : ["above", lower];
  const place = topics.length >= 10 && element("small", {}, `${side} ${whole(100 * part)}% of topics`);
  return element("span", { title: model.hints[field] }, topic[field].toFixed(2), place);
}

function subjectHeading(subject) {
  const title = element("h1", {}, nameOf(subject));
  const edit = () => {
    const onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing) redraw();
    };
    const box = nameBox(subject, { onkeydown });
    title.replaceChildren(box);
    box.select();
    Object.assign(button, { textContent: "Done", onclick: redraw });
  };
  const button = element("button.plain", { id: "rename", onclick: edit }, "Rename");
  const peers = subject.theme ? topics : themes;
  const rank = peers.indexOf(subject);
  const place = quiet(
    subject.theme && [subjectLink(subject.theme), " › "],
    `${capitalised(subject.type)} ${subject.number}`,
  );
  const steps = stepLinks([peers[rank - 1]?.href, peers[rank + 1]?.href], ["Larger", "Smaller"]);
  return element(
    "hgroup",
    {},
    element("div.head", {}, place, steps),
    element("div.title", {}, title, button),
    definitions("figures", [
      ["Share", percent(subject.share)],
      ["Rank", `${rank + 1} of ${whole(peers.length)}`],
      ["Coherence", standing(subject, "coherence")],
      ["Stability", standing(subject, "stability")],
      [
        `Highest ${model.time?.period}`,
        model.time && periodName(surest(shareRows(model.time, subject), 1)[0]?.period),
      ],
    ]),
  );
}

/** The leading words of one kind, or a log's items, with the slider that ranks them. */
function termChart(subject, { stops, counts }, kind, settings, about) {
  const { relevances, relevance } = model;
  const parameter = kind ? `relevance${kind + 1}` : "relevance";
  let stop = relevances.indexOf(Number(settings[parameter]));
  if (stop < 0) stop = relevances.indexOf(relevance);

  const oninput = (event) => {
    stop = event.target.valueAsNumber;
    remember({ [parameter]: relevances[stop] });
    drawCharts(figure);
  };
  const range = element("input", {
    type: "range",
    max: stops.length - 1,
    value: stop,
    ariaLabel: "Relevance",
    oninput,
  });
  const controls = element("label.slider", {}, "distinctive", range, "frequent");
  const title = isLog ? "Items" : model.kinds.length > 1 ? `Words of ${model.kinds[kind]}` : "Words";
  const note = `How many of each ${isLog ? "item" : "word"}'s ${model.termUnit} fall in this ${subject.type}.`;

  const figure = chart("bars", { title, note, controls, about }, () => {
    const rows = stops[stop].map((term) => {
      const { label, href, size, total = size } = terms[term];
      const count = Math.round(counts[term]);
      return {
        label,
        href,
        count,
        total,
        value: counts[term],
        note: `${count ? whole(count) : "<1"} of ${whole(total)}`,
        colour: subject.colour,
      };
    });
    return { rows };
  });
  return figure;
}

function leadingItems(subject) {
  const rows = subject.items.map(([item, share]) =>
    itemEntry(items[item], percent(share), { withTopic: false }),
  );
  return section(
    `Leading ${itemNoun}s`,
    `The percentage is this ${subject.type}'s part of each.`,
    entries(rows),
  );
}

function nearTopics(topic) {
  const rows = topic.near.map(([key, affinity]) => subjectEntry(subjectOf(key), affinity.toFixed(2)));
  return (
    rows.length > 0 &&
    section("Nearest topics", `By the ${itemNoun}s that they share, from 0 to 1.`, entries(rows))
  );
}

/** The highest shares, chosen by the low ends of their intervals so that a tiny group cannot lead by luck. */
function surest(rows, count) {
  const least = Math.max(...rows.map((row) => row.share)) / 50;
  const chosen = rows
    .filter((row) => row.share > least)
    .sort((a, b) => b.low - a.low)
    .slice(0, count);
  return chosen.sort((a, b) => b.share - a.share);
}

function groupChart(subject, groups, about) {
  const rows = surest(shareRows(groups, subject), MOST_GROUPS).map((row) => ({
    ...row,
    ...subjectFields(subject),
    href: row.groupHref,
  }));
  const which =
    rows.length < groups.total ? `the highest ${rows.length} of ${whole(groups.total)} groups` : "each group";
  const note = `Its share in ${which}, with 95% intervals.`;
  return (
    rows.length > 0 &&
    chart("intervals", { title: `Share by ${groups.column}`, note, about }, () => ({ rows }))
  );
}
