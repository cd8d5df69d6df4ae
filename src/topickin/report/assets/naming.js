// Every theme and topic in one list, to be named one after another.

import { element, link, percent, quiet } from "./dom.js";
import { summaryOf } from "./lists.js";
import { themes } from "./model.js";
import { nameBox } from "./names.js";

export function namingView() {
  const row = (subject) => {
    const number = link(subject.href, subject.theme ? subject.key : `Theme ${subject.number}`);
    number.tabIndex = -1; // Tab goes from one name straight to the next
    return element(
      `li.${subject.type}`,
      {},
      number,
      nameBox(subject),
      quiet(`${percent(subject.share)} · ${summaryOf(subject)}`),
    );
  };
  const command = element("code", {}, "topickin edit MODEL --names names.csv");
  const help = quiet(
    "Names that you type show all over this report, in this browser. To keep them in the model, save them and run ",
    command,
  );
  const list = element("ol.naming", {}, themes.flatMap((theme) => [theme, ...theme.topics]).map(row));
  return { title: "Names", parts: [element("hgroup", {}, element("h1", {}, "Names"), help), list] };
}
