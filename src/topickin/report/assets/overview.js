// "What is in here?": the map of themes and topics, and the table of topics.

import { counted, element, link, quiet } from "./dom.js";
import { topicTable } from "./lists.js";
import { topicMap } from "./map.js";
import { isLog, itemNoun, model, periodName, themes, topics } from "./model.js";

export function overviewView(settings) {
  const size = `${counted(topics.length, "topic")} in ${counted(themes.length, "theme")}`;
  const heading = element(
    "hgroup",
    {},
    element("h1", {}, model.title || size),
    quiet(sources(model.title && size), omissions()),
  );
  const map = topicMap({
    title: "Themes and their topics",
    note: "Each tile is a topic, and its area is its share. Open a theme to see its small topics.",
  });
  return { title: "Overview", parts: [heading, map, topicTable(topics, settings)] };
}

function sources(size) {
  const { users, items, words } = model.facts;
  const times = model.facts.time ?? model.time?.labels.map(periodName);
  const span = times && `${times[0]} to ${times.at(-1)}`;
  const facts = [
    size,
    users && counted(users, "user"),
    counted(items, itemNoun),
    !isLog && counted(words, "word"),
    span,
  ];
  return facts.filter(Boolean).join(" · ");
}

function omissions() {
  const count = model.facts.topics - topics.length;
  return count > 0 && [" · ", link("#view=about", `${counted(count, "topic")} left out`)];
}
