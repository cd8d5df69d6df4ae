// "What is in here?": the map of themes and topics, and the table of topics.

import { chart } from "./chart.js";
import { counted, element, link, quiet } from "./dom.js";
import { topicTable } from "./lists.js";
import { isLog, itemNoun, items, model, subjectOf, terms, themes, topics } from "./model.js";
import { nameOf, subjectFields } from "./names.js";

export function overviewView(settings) {
  const size = `${counted(topics.length, "topic")} in ${counted(themes.length, "theme")}`;
  const heading = element(
    "hgroup",
    {},
    element("h1", {}, model.title || size),
    quiet(sources(model.title && size), omissions()),
  );
  return { title: "Overview", parts: [heading, themeMap(), topicTable(topics, settings)] };
}

function sources(size) {
  const { users, items, words } = model.facts;
  const span = model.time && `${model.time.labels[0]} to ${model.time.labels.at(-1)}`;
  const facts = [
    size,
    users && counted(users, "user"),
    counted(items, itemNoun),
    !isLog && counted(words, "word"),
    span,
  ];
  return facts.filter(Boolean).join(" · ");
}

/** More of a topic than its name says: the well-known items of a collective model, or else further terms. */
function examplesOf(subject) {
  const isNamed = model.facts.model === "collective" && items[0].name;
  const examples = isNamed
    ? subject.items.map(([item]) => items[item])
    : subject.summary.map((term) => terms[term]);
  return examples
    .map(({ label }) => label)
    .filter((label) => !nameOf(subject).includes(label.slice(0, 12)))
    .join(" · ");
}

function omissions() {
  const count = model.facts.topics - topics.length;
  return count > 0 && [" · ", link("#view=about", `${counted(count, "topic")} left out`)];
}

function themeMap() {
  const caption = {
    title: "Themes and their topics",
    note: "Each tile is a topic. Its area is its share of the data.",
  };
  return chart("map", caption, ({ narrow }) => {
    const rows = model.map[narrow ? "narrow" : "wide"].map(([key, x, y, x2, y2]) => {
      const subject = subjectOf(key);
      const theme = subject.theme && nameOf(subject.theme);
      return {
        ...subjectFields(subject),
        theme,
        examples: examplesOf(subject),
        share: subject.share,
        x,
        y,
        x2,
        y2,
      };
    });
    return { rows, height: Math.max(...rows.map((row) => row.y2)) };
  });
}
