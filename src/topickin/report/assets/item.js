// "What is this item?": its text, its topics and its neighbours.

import { chart } from "./chart.js";
import { capitalised, columns, definitions, element, percent, quiet, section, stack, whole } from "./dom.js";
import { entries, itemEntry, remainder, textAfterName } from "./lists.js";
import { distinctColours, itemNoun, items, model, sizeNoun, subjectOf, words } from "./model.js";
import { labelOf, subjectFields } from "./names.js";

export function itemView(settings) {
  const item = items.find(({ id }) => id === settings.item);
  if (!item) return null;
  const heading = element(
    "hgroup",
    {},
    quiet(capitalised(itemNoun)),
    element("h1", {}, item.label),
    textAfterName(item) && element("p.snippet", {}, textAfterName(item)),
    definitions("figures", [
      ["Id", item.id],
      [`${capitalised(sizeNoun)}s`, whole(item.size)],
      ...model.details.map((column, at) => [capitalised(column), item.details[at]]),
    ]),
  );
  const near = item.near.map(([other, score]) => itemEntry(items[other], score.toFixed(2)));
  const neighbours = section(`Similar ${itemNoun}s`, "With their similarity, from 0 to 1.", entries(near));
  const left = stack(mixtureChart(item), item.words?.length > 0 && wordLinks(item));
  return { title: item.label, parts: [heading, columns(left, neighbours)] };
}

function wordLinks(item) {
  const chips = item.words.map((at) => element("a.chip", { href: words[at].href }, words[at].label));
  return section("Words", "Those that set it apart most.", element("div.controls", {}, chips));
}

function mixtureChart(item) {
  const colours = distinctColours(item.topics.map(([key]) => subjectOf(key)));
  const rows = item.topics.map(([key, share], at) => {
    const topic = subjectOf(key);
    return {
      ...subjectFields(topic),
      colour: colours[at],
      share,
      label: labelOf(topic),
      value: share,
      note: percent(share),
    };
  });
  const note = `Each topic's part of it.${remainder(item.topics)}`;
  return chart("bars", { title: "Topics", note, about: item.label }, () => ({
    rows,
    columns: ["topic", "name", "share"],
  }));
}
