// Shares over time, for all themes and for any topics that the reader picks.

import { address, adjust } from "./address.js";
import { chart } from "./chart.js";
import { element, link, menu } from "./dom.js";
import { model, shareRows, subjectOf, subjects, themes, topics } from "./model.js";
import { labelOf, subjectFields } from "./names.js";

const FIRST_LINES = 4;
const LINE_NOTE = `The share of each ${model.time?.period}, with its 95% interval. Open a point to see that ${model.time?.period}.`;

export function timeView({ lines }) {
  if (!model.time) return null;
  const chosen =
    lines === undefined ? movers() : [...new Set(lines.split(",").map(subjectOf))].filter(Boolean);
  const stream = chart(
    "stream",
    { title: "Themes over time", note: `Each theme's share of each ${model.time.period}.` },
    () => ({
      rows: themes.flatMap(timeRows),
    }),
  );
  const caption = { title: "Topics over time", note: LINE_NOTE, controls: linePicker(chosen) };
  const comparison = chart("timeline", caption, () => ({ rows: chosen.flatMap(timeRows) }));
  return { title: "Over time", parts: [element("h1", {}, "Over time"), stream, comparison] };
}

/** One subject's share over time. */
export function trendChart(subject, about) {
  const note = [LINE_NOTE, " ", link(address({ view: "time", lines: subject.key }), "Compare with others")];
  return chart("trend", { title: "Share over time", note, about }, () => ({ rows: timeRows(subject) }));
}

function timeRows(subject) {
  return shareRows(model.time, subject).map((row) => ({ ...row, ...subjectFields(subject) }));
}

/** The topics that rose most and fell most. */
function movers() {
  const byTrend = topics.toSorted((a, b) => b.trend - a.trend);
  return [...new Set([...byTrend.slice(0, FIRST_LINES / 2), ...byTrend.slice(-FIRST_LINES / 2)])];
}

function linePicker(chosen) {
  const show = (list) => adjust({ lines: list.map((subject) => subject.key).join() });
  const chip = (subject) => {
    const onclick = () => show(chosen.filter((other) => other !== subject));
    return element("button.chip", { onclick, ariaLabel: `Remove ${labelOf(subject)}` }, labelOf(subject));
  };
  const options = [...subjects.values()]
    .filter((subject) => !chosen.includes(subject))
    .map((subject) => [subject.key, (subject.theme ? "" : "Theme: ") + labelOf(subject)]);
  const prompt = "Add a topic or theme";
  const adder = menu("add-line", prompt, [["", prompt], ...options], "", (key) =>
    show([...chosen, subjectOf(key)]),
  );
  return element("div.controls", {}, chosen.map(chip), adder);
}
