// The embedded contents, by name. contents.py writes them.

const model = JSON.parse(byId("data").textContent);
const isLog = model.facts.model === "log";

function itemOf(key) {
  const [id, name, size, topics, neighbours] = model.items[key];
  return { id, label: name || id, size, topics, neighbours };
}

/** In a log, a word is an item. */
function wordOf(key) {
  const [total, label, kind, topics] = model.words[key];
  return isLog ? { ...itemOf(key), total } : { total, label, kind: model.kinds[kind], topics };
}

/** A topic's words by relevance (Sievert and Shirley, 2014): 1 ranks by probability, 0 by lift. */
function rankedWords(topic, kind, weight) {
  const relevance = ([key, count]) => count / model.words[key][0] ** (1 - weight);
  return [...model.topics[topic].words[kind]]
    .sort((one, other) => relevance(other) - relevance(one) || other[1] - one[1])
    .slice(0, model.listLength);
}

const leadingWords = (topic) => rankedWords(topic, 0, model.relevance).slice(0, 3).map(([key]) => wordOf(key).label);
const topicName = (topic) => `${topic + 1} · ${leadingWords(topic).join(", ")}`;

// Steps of the golden angle keep the hues of any run of topics apart.
const colourOf = (topic) => ({ "--hue": (255 + topic * 137.508) % 360 });
