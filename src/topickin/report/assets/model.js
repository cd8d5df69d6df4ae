// The model's contents, as report/contents.py wrote them, linked up into objects.

import { address } from "./address.js";

export const model = JSON.parse(document.getElementById("data").textContent);

/** Objects from a table that is stored by column. */
function records(table) {
  const fields = Object.keys(table);
  return table[fields[0]].map((_, row) =>
    Object.fromEntries(fields.map((field) => [field, table[field][row]])),
  );
}

// A subject is a theme or a topic. Its key is "theme 3" or "7", as in the table of names.
export const { themes, topics } = model;
export const subjects = new Map([...themes, ...topics].map((subject) => [subject.key, subject]));
export const subjectOf = (key) => subjects.get(String(key));

for (const theme of themes) Object.assign(theme, { type: "theme", topics: [] });
for (const topic of topics) {
  const theme = subjectOf(topic.theme);
  Object.assign(topic, { type: "topic", theme, colour: theme.colour });
  theme.topics.push(topic);
}
for (const subject of subjects.values()) subject.href = address({ [subject.type]: subject.number });

/** A colour for each of some topics: its theme's, unless an earlier one has taken that. */
export function distinctColours(some) {
  const own = some.map((topic) => topic.colour);
  const spare = [...model.styles.light.range.category.keys()].filter((colour) => !own.includes(colour));
  return own.map((colour, at) => (own.indexOf(colour) === at ? colour : spare.shift()));
}

export const items = records(model.items);
for (const item of items) {
  item.label = item.name || item.id;
  item.href = `#item=${encodeURIComponent(item.id)}`;
}

export const words = records(model.words);
for (const word of words) {
  word.kind = model.kinds[word.kind];
  word.href = `#word=${encodeURIComponent(word.label)}`;
  if (word.kind !== model.kinds[0]) word.href += `&kind=${encodeURIComponent(word.kind)}`;
}

export const keyWords = (item) => item.words?.map((word) => words[word].label) ?? [];

/** What topics are made of: words, or the items of a log. */
export const isLog = model.facts.model === "log";
export const terms = isLog ? items : words;
export const itemNoun = model.facts.model === "text" ? "document" : "item";
export const sizeNoun = model.facts.model === "text" ? "word" : "user";

export const periodName = (label) => (label && model.time.period === "decade" ? `${label}s` : label);
export const groupAddress = (shares, group) =>
  address(shares === model.time ? { period: group } : { group, by: shares.column });

/** A subject's rows of a chart over time or by group. `shares` is `model.time` or one of `model.groups`. */
export function shareRows(shares, subject) {
  const [share, low, high] = shares.series[subject.key].map((values) =>
    values.map((value) => value / shares.unit),
  );
  return shares.labels.map((group, at) => ({
    group,
    period: group,
    groupHref: groupAddress(shares, group),
    time: shares.times?.[at],
    documents: shares.documents[at],
    share: share[at],
    low: low[at],
    high: high[at],
  }));
}
