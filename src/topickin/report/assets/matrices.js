// The two factors of the model as heat maps: items x topics, and topics x words.

import { adjust } from "./address.js";
import { chart } from "./chart.js";
import { capitalised, columns, element, menu, quiet } from "./dom.js";
import { isLog, itemNoun, items, model, subjectOf, terms, themes } from "./model.js";
import { labelOf, nameOf } from "./names.js";

export function matricesView({ within }) {
  const corner = model.matrices[`theme ${within}`] ?? model.matrices.largest;
  const across = corner.topics.map(subjectOf);
  const rowsOf = (rows, known) =>
    rows.map((row) => ({ ...row, label: known[row.key].label, href: known[row.key].href }));
  const termNoun = isLog ? "item" : "word";

  const options = [
    ["", "The largest topics"],
    ...themes.map((theme) => [String(theme.number), `Topics of ${labelOf(theme)}`]),
  ];
  const heading = element(
    "hgroup",
    {},
    element("h1", {}, "The two matrices"),
    quiet("The model is the product of two tables. Here is a corner of each, in percent."),
    element(
      "div.controls",
      {},
      menu("within", "Topics", options, within, (value) => adjust({ within: value })),
    ),
  );
  const mixtures = {
    title: `${capitalised(itemNoun)}s × topics`,
    note: `Each topic's part of the ${itemNoun}.`,
  };
  const likelihoods = { title: `Topics × ${termNoun}s`, note: `Each ${termNoun}'s part of the topic.` };
  const maps = columns(
    heatChart(mixtures, across, rowsOf(corner.items, items)),
    heatChart(likelihoods, across, rowsOf(corner.terms, terms)),
  );
  return { title: "Matrices", parts: [heading, maps] };
}

/** A heat map with a column for each subject of `across`. A row has its labels, and a share in `cells` for each. */
export function heatChart(caption, across, lines) {
  const rows = lines.flatMap(({ label, long, short, href = "", cells }, row) =>
    across.map((subject, column) => ({
      ...{ row, label, long, short, href, share: cells[column] },
      ...{
        column,
        topic: subject.key,
        name: nameOf(subject),
        heading: labelOf(subject),
        topicHref: subject.href,
      },
    })),
  );
  return chart("heat", caption, () => ({ rows }));
}
