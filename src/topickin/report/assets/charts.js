// The heat maps, the topics over time and the convergence curve.

const LETTER_WIDTH = 7.5;
const [ROW_LETTERS, COLUMN_LETTERS] = [20, 12];

function drawHeatMaps() {
  const { items, words, itemTopics, topicWords } = model.heat;
  const topics = model.charted.map((topic) => ({ label: `${topic + 1}`, topic, action: () => goToTopic(topic) }));
  const itemLines = items.map((key) => ({ label: itemOf(key).label, action: () => showItem(key) }));
  const wordLines = words.map((key) => ({ label: wordOf(key).label, action: () => showWord(key) }));
  const topicLines = topics.map((line) => ({ ...line, label: topicName(line.topic) }));
  byId("document-heat").append(heatMap(itemLines, topics, itemTopics, 500, topics.length > 14));
  byId("word-heat").append(heatMap(topicLines, wordLines, topicWords, 610, true));
  if (isLog) {
    byId("document-heat-title").textContent = "Items × topics";
    byId("word-heat-title").textContent = "Topics × items";
  }
}

function heatMap(rows, columns, values, width, isSlanted) {
  const roomFor = (lines, letters) => LETTER_WIDTH * Math.max(...lines.map(({ label }) => widthOf(clipped(label, letters))));
  const slant = isSlanted ? roomFor(columns, COLUMN_LETTERS) : 0;
  const [left, top, right] = [12 + roomFor(rows, ROW_LETTERS), 20 + 0.82 * slant, 0.5 * slant];
  const [across, down] = [(width - left - right) / columns.length, Math.min(40, (460 - top) / rows.length)];
  const highest = Math.max(...values.flat()) || 1;
  const cells = rows.map((row, y) =>
    columns.map((column, x) => {
      const box = { x: left + x * across, y: top + y * down, width: across - 1, height: down - 1, rx: 2 };
      const shade = { class: "fill", "fill-opacity": 0.04 + 0.96 * (values[y][x] / highest) ** 0.7 };
      const title = svg("title", {}, `${row.label} × ${column.label}: ${percent(values[y][x])}`);
      return svg("rect", { ...box, ...shade, ...colourOf(row.topic ?? column.topic) }, title);
    }),
  );
  // The keyboard reaches the same things through the search box and the menu, with fewer stops.
  const heading = ({ label, action }, room, place) =>
    pressable(label, action, { tabindex: -1 }, svg("text", place, clipped(label, room)));
  const rowHeadings = rows.map((row, y) =>
    heading(row, ROW_LETTERS, { x: left - 8, y: top + (y + 0.5) * down, "text-anchor": "end" }),
  );
  const columnHeadings = columns.map((column, x) => {
    const transform = `translate(${left + (x + 0.5) * across},${top - 9}) rotate(${isSlanted ? -55 : 0})`;
    return heading(column, COLUMN_LETTERS, { transform, "text-anchor": isSlanted ? "start" : "middle" });
  });
  const viewBox = `0 0 ${width} ${top + rows.length * down}`;
  return svg("svg", { class: "heat", viewBox }, cells, rowHeadings, columnHeadings);
}

function drawTime() {
  if (!model.time) return;
  const periods = model.time.densities.map((density, at) => ({ density, topic: model.charted[at] }));
  const centre = ({ density }) =>
    density.reduce((sum, value, x) => sum + value * x, 0) / density.reduce((sum, value) => sum + value);
  const rows = periods.sort((one, other) => centre(one) - centre(other)).map(({ density, topic }) => {
    const last = density.length - 1;
    const points = `0,1 ${density.map((value, x) => `${x},${1 - value}`).join(" ")} ${last},1`;
    const area = svg("svg", { viewBox: `0 0 ${last} 1`, preserveAspectRatio: "none" }, svg("polygon", { points, class: "fill" }));
    const button = { class: "period", title: `Peak: ${model.topics[topic].peak}`, onclick: () => goToTopic(topic) };
    return html("button", { ...button, ...colourOf(topic) }, html("span", {}, topicName(topic)), area);
  });
  const ticks = html("div", { class: "ticks" }, model.time.ticks.map((tick) => html("small", {}, tick)));
  byId("time").append(...rows, html("div", { class: "period" }, ticks));
  byId("time").hidden = false;
}

function drawCurve() {
  const { curve, facts } = model;
  const verdict = facts.converged ? "It had levelled off." : "It was not seen to level off.";
  byId("convergence").textContent = `Log-likelihood per token, over ${counted(facts.sweeps, "sweep")}. ${verdict}`;
  const values = curve.map(([, value]) => value);
  const [low, high, first, last] = [Math.min(...values), Math.max(...values), curve[0][0], curve.at(-1)[0]];
  const x = (sweep) => 56 + (440 * (sweep - first)) / (last - first || 1);
  const y = (value) => 170 - (150 * (value - low)) / (high - low || 1);
  const levels = [...new Set([low, (low + high) / 2, high])].map((value) => [
    svg("line", { class: "rule", x1: 56, x2: 496, y1: y(value), y2: y(value) }),
    svg("text", { class: "quiet", x: 48, y: y(value), "text-anchor": "end" }, value.toFixed(2)),
  ]);
  const sweeps = [...new Set([first, Math.round((first + last) / 2), last])].map((sweep) =>
    svg("text", { class: "quiet", x: x(sweep), y: 188, "text-anchor": "middle" }, amount(sweep)),
  );
  const line = svg("polyline", { class: "curve", points: curve.map(([sweep, value]) => [x(sweep), y(value)]).join(" ") });
  const end = svg("circle", { class: "fill", cx: x(last), cy: y(values.at(-1)), r: 3.5 });
  const frame = { viewBox: "0 0 520 200", role: "img", "aria-label": `The log-likelihood ends at ${values.at(-1)}` };
  byId("curve").append(svg("svg", frame, levels, sweeps, line, end));
}
