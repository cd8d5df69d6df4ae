// Fill the page.

function showFacts() {
  const { facts } = model;
  const nouns = ["topic", "item", "user", ...(isLog ? [] : ["word"]), "token"];
  const sizes = nouns.filter((noun) => facts[`${noun}s`]).map((noun) => counted(facts[`${noun}s`], noun));
  byId("facts").textContent = [`${facts.public ? "public " : ""}${facts.model} model`, ...sizes].join(" · ");
  const settings = ["alpha", "beta", "weighting", "chains", "sweeps", "samples", "seed", "updates", "chosen"];
  const term = (name) => (name === "chosen" ? "chosen from the data" : name);
  byId("settings").append(...definitions(settings.map((name) => [term(name), facts[name]?.toString().replaceAll(",", ", ")])));
  byId("left-out").append(...model.leftOut.map((text) => html("li", {}, text)));
}

showFacts();
drawMap();
setUpTopicPanel();
setUpSearch();
showTopic(model.topics.reduce((best, { share }, topic) => (share > model.topics[best].share ? topic : best), 0));
drawHeatMaps();
drawTime();
drawCurve();
