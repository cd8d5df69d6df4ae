// The map of topics, and the panel of the chosen one.

const MAP_SIZE = 520;

function drawMap() {
  const discs = model.map.map(([topic, ...place]) => {
    const [x, y, r] = place.map((value) => value * MAP_SIZE);
    const words = leadingWords(topic).slice(0, r > 52 ? 2 : r > 26 ? 1 : 0);
    const top = y - 7.5 * words.length;
    return pressable(
      `Topic ${topicName(topic)}`,
      () => showTopic(topic),
      { ...colourOf(topic), "data-topic": topic, tabindex: -1 },
      svg("circle", { cx: x, cy: y, r }),
      r > 7 ? svg("text", { x, y: top, class: "number", "font-size": Math.min(13, r * 0.85) }, topic + 1) : [],
      words.map((word, line) => svg("text", { x, y: top + 15 * (line + 1) }, clipped(word, r / 4))),
    );
  });
  // The map is one stop of the Tab key; the arrows move within it.
  const onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const next = discs.at((discs.indexOf(event.target) + step) % discs.length);
    showTopic(Number(next.dataset.topic));
    next.focus();
  };
  byId("map").append(svg("svg", { viewBox: `0 0 ${MAP_SIZE} ${MAP_SIZE}`, onkeydown }, discs));
}

function setUpTopicPanel() {
  const menu = byId("topic-menu");
  const showChosen = () => showTopic(Number(menu.value));
  for (const topic of model.topics.keys()) menu.add(new Option(`Topic ${clipped(topicName(topic), 70)}`, topic));
  menu.addEventListener("change", showChosen);
  byId("relevance").value = model.relevance;
  byId("relevance").addEventListener("input", showChosen);
}

function showTopic(topic) {
  const { share, coherence, stability, peak, start, end, items } = model.topics[topic];
  const weight = byId("relevance").valueAsNumber;
  byId("topic-menu").value = topic;
  byId("relevance-value").value = weight.toFixed(2);
  filled(byId("topic"), colourOf(topic), []);
  for (const disc of byId("map").querySelectorAll("g")) {
    const isChosen = Number(disc.dataset.topic) === topic;
    filled(disc, { "aria-pressed": isChosen, tabindex: isChosen ? 0 : -1 }, []);
  }
  byId("topic-facts").replaceChildren(
    ...definitions([
      ["Share", percent(share), "The topic's share of all tokens"],
      ["Coherence", coherence?.toFixed(2), "NPMI of the top ten, from -1 (never together) to 1 (always)"],
      ["Stability", stability?.toFixed(2), "How well other chains found this topic too, from 0 to 1"],
      ["Peak", peak],
      ["Active", start && `${start} to ${end}`, "The middle 80% of the topic"],
    ]),
  );

  const wordLists = model.kinds.map((name, kind) => {
    const entries = rankedWords(topic, kind, weight).map(([key, value]) => {
      const { label, total } = wordOf(key);
      return { label, value, whole: total, action: () => showWord(key) };
    });
    return bars(isLog ? "Items by relevance" : name, entries, amount);
  });
  const itemList = bars(isLog ? "Likeliest items" : "Items", itemEntries(items), percent);
  byId("topic-lists").replaceChildren(...wordLists, itemList);
}

function goToTopic(topic) {
  showTopic(topic);
  reveal(byId("topic"));
}
