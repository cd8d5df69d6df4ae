// Find themes, topics, items and words, whatever their case, accents, spaces and punctuation.

import { adjust } from "./address.js";
import { capitalised, columns, counted, element, link, percent, quiet, section, whole } from "./dom.js";
import { entries, entry, itemEntry, subjectEntry, summaryOf } from "./lists.js";
import { itemNoun, items, keyWords, model, subjects, words } from "./model.js";
import { nameOf } from "./names.js";

const FIRST_MATCHES = 20;
const folded = new Map();

/** Letters and digits alone, with a space between words and at both ends. */
function fold(text) {
  if (!folded.has(text)) {
    const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    folded.set(text, ` ${plain.replace(/[^\p{L}\p{N}+#]+/gu, " ").trim()} `);
  }
  return folded.get(text);
}

/** How well a thing with these names and this other text matches: from 0, not at all, to 4, exactly. */
function quality(query, names, text = "") {
  const titles = names.map(fold);
  const parts = query.trim().split(" ");
  if (titles.includes(query)) return 4;
  if (titles.some((title) => title.includes(query.trimEnd()))) return 3;
  if (titles.some((title) => title.replaceAll(" ", "").includes(parts.join("")))) return 2;
  const all = titles.join("") + fold(text);
  return parts.every((part) => all.includes(part)) ? 1 : 0;
}

/** The things that match, the best first, and of those the largest. */
function matching(things, rate) {
  const rated = things.map((thing) => [thing, rate(thing)]).filter(([, score]) => score > 0);
  rated.sort(([a, first], [b, second]) => second - first || (b.share ?? b.size) - (a.share ?? a.size));
  return { found: rated.map(([thing]) => thing), best: rated[0]?.[1] ?? 0 };
}

function searchResults(text) {
  const query = fold(text);
  if (!query.trim()) return [];
  const parts = query.trim().split(" ");
  // A model counts "tariffs" as "tariff".
  const isTyped = (word) =>
    parts.some(
      (part) => part === word || (word.length > 3 && part.startsWith(word) && part.length <= word.length + 3),
    );
  const rateSubject = (subject) => {
    const isNumbered = [subject.key, `${subject.type} ${subject.number}`].includes(query.trim());
    return isNumbered ? 4 : quality(query, [nameOf(subject)], summaryOf(subject));
  };
  const rateWord = (word) => quality(query, [word.label]) || Number(isTyped(fold(word.label).trim()));
  const rateItem = (item) =>
    quality(query, [item.name, item.id], [item.snippet, ...item.details, ...keyWords(item)].join(" "));
  const wordEntry = (word) =>
    entry(link(word.href, word.label), counted(word.size, "use"), model.kinds.length > 1 && word.kind);
  const lists = [
    {
      title: "Topics and themes",
      ...matching([...subjects.values()], rateSubject),
      show: (subject) =>
        subjectEntry(subject, `${subject.type} ${subject.number} · ${percent(subject.share)}`),
    },
    { title: "Words", ...matching(words, rateWord), show: wordEntry },
    { title: `${capitalised(itemNoun)}s`, ...matching(items, rateItem), show: (item) => itemEntry(item, "") },
  ];
  return lists.filter(({ best }) => best).sort((a, b) => b.best - a.best);
}

export function searchView({ search: text, rows }) {
  const lists = searchResults(text);
  const total = lists.reduce((sum, { found }) => sum + found.length, 0);
  const summary = `${total ? whole(total) : "No"} ${total > 1 ? "matches" : "match"} for “${text}”`;
  const most = Number(rows) || FIRST_MATCHES;
  const part = ({ title, found, show }) => {
    const isCut = found.length > most;
    const count = isCut
      ? `The best ${whole(most)} of ${whole(found.length)}`
      : `${whole(found.length)} found`;
    const more = isCut && element("button.more", { onclick: () => adjust({ rows: 5 * most }) }, "Show more");
    return section(title, count, entries(found.slice(0, most).map(show)), more);
  };
  const results = columns(lists.map(part));
  results.classList.add("results");
  const limits = !total && model.leftOut.map((sentence) => quiet(sentence));
  return {
    title: `Search: ${text}`,
    parts: [element("hgroup", {}, element("h1", { role: "status" }, summary), limits), results],
  };
}
