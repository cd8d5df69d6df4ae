// The panel of one item or word.

const FLOW = { width: 900, row: 22, gap: 14, topics: 5, items: 5, wordX: 150, topicX: 400, itemX: 650 };

const itemEntries = (pairs) =>
  pairs.map(([key, value]) => ({ label: itemOf(key).label, value, action: () => showItem(key) }));

function showItem(key) {
  const item = itemOf(key);
  const mixture = item.topics.map(([topic, value]) => ({
    label: topicName(topic),
    value,
    colour: colourOf(topic),
    action: () => goToTopic(topic),
  }));
  const neighbours = item.neighbours
    ? bars("Similar items", itemEntries(item.neighbours), (score) => score.toFixed(2))
    : html("p", { class: "quiet" }, "This item's neighbours were left out. Ask topickin similar for them.");
  const size = counted(item.size, model.facts.model === "text" ? "word" : "user");
  const lists = html("div", { class: "columns" }, bars("Topic mixture", mixture, percent), neighbours);
  showDetail(item.label, `item ${item.id} · ${size}`, item.topics, lists, isLog ? flow(item) : []);
}

function showWord(key) {
  if (isLog) return showItem(key);
  const word = wordOf(key);
  showDetail(word.label, `word of ${word.kind}`, word.topics, flow(word));
}

function showDetail(title, remark, topics, ...parts) {
  const panel = byId("detail");
  const close = () => {
    panel.hidden = true;
    byId("search").focus();
  };
  const heading = html("h2", {}, html("span", {}, title), " ", html("small", {}, remark));
  const button = html("button", { class: "close", onclick: close }, "Close");
  panel.replaceChildren(html("div", { class: "heading" }, heading, button), ...parts.flat());
  panel.onkeydown = (event) => event.key === "Escape" && close();
  panel.hidden = false;
  if (topics.length) showTopic(topics[0][0]);
  reveal(panel);
}

/** Word, topics, items. A band's width is the topic's share of the word, split among its items by score. */
function flow(word) {
  const topics = word.topics.slice(0, FLOW.topics).filter(([topic]) => model.topics[topic].items.length);
  if (!topics.length) return [];
  const itemsOf = (topic) => model.topics[topic].items.slice(0, FLOW.items);
  const heightOf = (topic) => itemsOf(topic).length * FLOW.row + FLOW.gap;
  const total = (values) => values.reduce((sum, value) => sum + value, 0);
  const height = Math.max(total(topics.map(([topic]) => heightOf(topic))), 110);
  const widths = topics.map(([, share]) => Math.max(2, 80 * share));
  const band = (x1, y1, x2, y2, width) => {
    const bend = (x1 + x2) / 2;
    return svg("path", { d: `M${x1},${y1}C${bend},${y1} ${bend},${y2} ${x2},${y2}`, "stroke-width": width });
  };
  const node = (x, y, size) => svg("rect", { x, y: y - size / 2, width: 8, height: size, rx: 2, class: "fill" });
  const labelBefore = (x, y, text) => svg("text", { x: x - 8, y, "text-anchor": "end" }, text);

  let top = FLOW.gap / 2;
  let source = (height - total(widths)) / 2;
  const branches = topics.map(([topic, share], at) => {
    const [items, width] = [itemsOf(topic), widths[at]];
    const middle = top + (items.length * FLOW.row) / 2;
    const scores = total(items.map(([, score]) => score));
    let outlet = middle - width / 2;
    const leaves = items.map(([key, score], rank) => {
      const [y, part, { label }] = [top + (rank + 0.5) * FLOW.row, (width * score) / scores, itemOf(key)];
      const link = band(FLOW.topicX + 8, outlet + part / 2, FLOW.itemX, y, Math.max(1, part));
      const text = svg("text", { x: FLOW.itemX + 14, y }, clipped(label, 30));
      outlet += part;
      return [link, pressable(label, () => showItem(key), {}, node(FLOW.itemX, y, Math.max(3, part)), text)];
    });
    const trunk = band(FLOW.wordX + 8, source + width / 2, FLOW.topicX, middle, width);
    const text = labelBefore(FLOW.topicX, middle, `${clipped(topicName(topic), 24)} (${percent(share)})`);
    const fork = pressable(`Topic ${topic + 1}`, () => goToTopic(topic), {}, node(FLOW.topicX, middle, width), text);
    top += heightOf(topic);
    source += width;
    return svg("g", colourOf(topic), trunk, fork, leaves);
  });
  const root = [node(FLOW.wordX, height / 2, total(widths)), labelBefore(FLOW.wordX, height / 2, clipped(word.label, 18))];
  const drawing = svg("svg", { class: "flow", viewBox: `0 0 ${FLOW.width} ${height}` }, branches, root);
  return [html("h3", {}, `${isLog ? "Item" : "Word"} → topics → items`), html("div", { class: "scrolls" }, drawing)];
}
