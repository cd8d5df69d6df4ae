// Show the view that the address names, and keep the header, the title, the scroll and the focus in step.

import { aboutView } from "./about.js";
import { address, parameters, remember, visit } from "./address.js";
import { darkScheme, drawCharts } from "./chart.js";
import { element, link, quiet } from "./dom.js";
import { groupsView, groupView, periodView } from "./groups.js";
import { itemView } from "./item.js";
import { matricesView } from "./matrices.js";
import { isLog, itemNoun, model } from "./model.js";
import { showSaveButton } from "./names.js";
import { namingView } from "./naming.js";
import { overviewView } from "./overview.js";
import { searchView } from "./search.js";
import { themeView, topicView } from "./subject.js";
import { hideTooltip, watchMarks } from "./tooltip.js";
import { timeView } from "./trends.js";
import { wordView } from "./word.js";

// A view takes the address's parameters and gives its `title` and `parts`, or null if there is no such thing.
const TABS = [
  { name: "overview", label: "Overview", view: overviewView },
  model.time && { name: "time", label: "Time", view: timeView },
  model.groups.length > 0 && { name: "groups", label: "Groups", view: groupsView },
  { name: "matrices", label: "Matrices", view: matricesView },
  { name: "names", label: "Names", view: namingView },
  { name: "about", label: "About", view: aboutView },
].filter(Boolean);
const DETAILS = {
  topic: topicView,
  theme: themeView,
  item: itemView,
  word: wordView,
  group: groupView,
  period: periodView,
  search: searchView,
};

const main = document.querySelector("main");
const searchBox = document.getElementById("search");

function missingView() {
  const help = quiet(
    "The address may be of another model's report. ",
    link("#view=about", "See what this page leaves out."),
  );
  return {
    title: "Not found",
    parts: [element("hgroup", {}, element("h1", {}, "This is not in the report"), help)],
  };
}

async function show(scrollTop) {
  const settings = parameters();
  const detail = Object.keys(DETAILS).find((name) => Object.hasOwn(settings, name));
  const tab = detail ? null : TABS.find(({ name }) => name === (settings.view ?? "overview"));
  const { title, parts } = (DETAILS[detail] ?? tab?.view)?.(settings) ?? missingView();

  document.title = `${title} · ${model.title || "topickin report"}`;
  for (const each of TABS) each.link.ariaCurrent = each === tab ? "page" : null;
  if (searchBox.value !== settings.search) searchBox.value = settings.search ?? "";
  hideTooltip();
  main.ariaBusy = true;
  main.replaceChildren(...parts.filter(Boolean));
  await drawCharts(main);
  scrollTo(0, scrollTop);
  main.ariaBusy = false;
}

function arrive() {
  const isTyping = document.activeElement === searchBox && "search" in parameters();
  if (!isTyping) main.focus({ preventScroll: true });
  show(history.state?.scrollTop ?? 0);
}

async function showAgain() {
  const { id } = document.activeElement;
  await show(scrollY);
  if (id) document.getElementById(id)?.focus({ preventScroll: true });
}

function watchSearchBox() {
  searchBox.placeholder = `Search topics${isLog ? "" : ", words"} and ${itemNoun}s`;
  searchBox.oninput = () => {
    const search = searchBox.value;
    if ("search" in parameters()) remember({ search, rows: null });
    else history.pushState(null, "", address({ search }));
    show(0);
  };
  searchBox.onkeydown = (event) => {
    const first = main.querySelector(".results a");
    if (event.isComposing || !first) return;
    if (event.key === "Enter") visit(first.hash);
    if (event.key === "ArrowDown") first.focus();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    searchBox.focus();
  });
}

/** Charts are drawn after the browser would restore the scroll, so each entry of the history keeps its own. */
function watchScroll() {
  const keep = () => history.replaceState({ scrollTop: scrollY }, "");
  history.scrollRestoration = "manual";
  addEventListener("scrollend", keep);
  addEventListener("click", keep, { capture: true });
}

function watchWidth() {
  let width = main.clientWidth;
  addEventListener("resize", () => {
    if (width !== main.clientWidth) drawCharts(main);
    width = main.clientWidth;
  });
}

for (const tab of TABS) tab.link = link(address({ view: tab.name }), tab.label);
document.querySelector("nav").append(...TABS.map((tab) => tab.link));
addEventListener("hashchange", arrive);
addEventListener("redraw", showAgain);
darkScheme.addEventListener("change", () => drawCharts(main));
watchSearchBox();
watchScroll();
watchWidth();
watchMarks();
showSaveButton();
show(history.state?.scrollTop ?? 0);
