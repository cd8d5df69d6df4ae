// "What is this word?": the topics that use it, and in each the items that have it.

import { chart } from "./chart.js";
import { capitalised, definitions, element, percent, quiet, section, whole } from "./dom.js";
import { entries, itemEntry, remainder } from "./lists.js";
import { distinctColours, itemNoun, items, model, subjectOf, words } from "./model.js";
import { nameOf, subjectFields } from "./names.js";

const LINE = 26;
const TRUNK = 64;
const ALIKE = 24; // letters

export function wordView({ word: label, kind = model.kinds[0] }) {
  const word = words.find((each) => each.label === label && each.kind === kind);
  if (!word) return null;
  const heading = element(
    "hgroup",
    {},
    quiet(model.kinds.length > 1 ? `Word of ${kind}` : "Word"),
    element("h1", {}, label),
    definitions("figures", [
      ["Uses", whole(word.size)],
      [`${capitalised(itemNoun)}s`, whole(word.documents)],
    ]),
  );
  const note = `Its main topics, and leading ${itemNoun}s of each that have it.${remainder(word.topics)}`;
  const flow = chart("flow", { title: `Word → topic → ${itemNoun}`, note, about: label }, (room) =>
    flowRows(word, room),
  );
  const having = word.topics.flatMap(([, , leaders]) => leaders).map((item) => itemEntry(items[item], ""));
  const list = section(`${capitalised(itemNoun)}s with this word`, "", entries(having));
  list.classList.add("two-columns");
  return { title: label, parts: [heading, flow, list] };
}

/** Bands from the word to its topics, and on to their items. Each topic has a block of lines. */
function flowRows(word, { width, narrow }) {
  const [topicX, forkX, itemX] = (narrow ? [0.2, 0.26, 0.36] : [0.24, 0.54, 0.64]).map(
    (part) => part * width,
  );
  const trunk = narrow ? TRUNK / 2 : TRUNK;
  const blockHeight = (leaders) => Math.max(leaders.length, 2) * LINE + (narrow ? 1.5 : 0.8) * LINE;
  const height = word.topics.reduce((sum, [, , leaders]) => sum + blockHeight(leaders), 0);
  const labels = distinctLabels(word.topics.flatMap(([, , leaders]) => leaders));
  const rows = [];
  let [top, trunkY] = [0, (height - trunk) / 2];

  const colours = distinctColours(word.topics.map(([key]) => subjectOf(key)));
  word.topics.forEach(([key, share, leaders], rank) => {
    const topic = subjectOf(key);
    const fields = { ...subjectFields(topic), word: word.label, colour: colours[rank], share };
    const thickness = Math.max(2, share * trunk);
    const middle = top + (blockHeight(leaders) + LINE) / 2;
    const { xs, ys } = bend(0, trunkY + thickness / 2, topicX, middle);
    const label = `${percent(share)} · ${nameOf(topic)}`;
    const place = narrow
      ? { y: top + LINE / 2, room: width - topicX }
      : { y: middle - thickness / 2 - 11, room: forkX - topicX };
    rows.push({
      ...fields,
      ...place,
      x: topicX,
      label,
      thickness,
      xs: [...xs, topicX, forkX],
      ys: [...ys, middle, middle],
    });

    leaders.forEach((leader, at) => {
      const { id, href } = items[leader];
      const label = labels.get(leader);
      const offset = at - (leaders.length - 1) / 2;
      const [part, y] = [thickness / leaders.length, middle + offset * LINE];
      const band = { ...bend(forkX, middle + offset * part, itemX, y), thickness: part };
      rows.push({ ...fields, ...band, item: id, label, href, x: itemX + 8, y, room: width - itemX - 12 });
    });
    top += blockHeight(leaders);
    trunkY += thickness;
  });
  return { rows, height };
}

/** The labels of some items. The id comes first where a name is cut short, or begins like another. */
function distinctLabels(places) {
  const starts = places.map((place) => items[place].label.slice(0, ALIKE));
  const isShared = (start) => starts.indexOf(start) !== starts.lastIndexOf(start);
  const labelAt = ({ id, name, label }, at) =>
    name.endsWith("…") || (name && isShared(starts[at])) ? `${id} · ${name}` : label;
  return new Map(places.map((place, at) => [place, labelAt(items[place], at)]));
}

/** The control points of a curve that leaves one point level, and reaches another level. */
function bend(x, y, x2, y2) {
  return { xs: [x, (x + x2) / 2, (x + x2) / 2, x2], ys: [y, y, y2, y2] };
}
