// Names that the reader types. The browser keeps them until they are saved as a table for `topickin edit`.

import { counted, downloadCsv, element } from "./dom.js";
import { model, subjectOf } from "./model.js";

const STORE = `topickin names ${model.digest}`;
const saveButton = document.getElementById("save-names");
const typed = new Map(storedNames().filter(([key, name]) => name !== subjectOf(key)?.name));

function storedNames() {
  try {
    return JSON.parse(localStorage.getItem(STORE)) ?? [];
  } catch {
    return []; // a sandboxed frame has no storage
  }
}

export const nameOf = (subject) => typed.get(subject.key) ?? subject.name;

/** The name, led by a topic's number so that it differs from every other even when it is cut short. */
export const labelOf = (subject) => (subject.type === "topic" ? `${subject.number}  ` : "") + nameOf(subject);

/** The fields by which a chart's row refers to a subject. */
export function subjectFields(subject) {
  return {
    topic: subject.key,
    name: nameOf(subject),
    heading: labelOf(subject),
    colour: subject.colour,
    href: subject.href,
  };
}

function rename(subject, text) {
  const name = text.trim().replace(/\s+/g, " ");
  if (name && name !== subject.name) typed.set(subject.key, name);
  else typed.delete(subject.key);
  try {
    localStorage.setItem(STORE, JSON.stringify([...typed]));
  } catch {
    // The names then last as long as the page is open.
  }
  showSaveButton();
}

/** A box in which to type a subject's name. Emptied, it gives the model's name back. */
export function nameBox(subject, properties = {}) {
  return element("input.name", {
    value: nameOf(subject),
    placeholder: subject.name,
    ariaLabel: `Name of ${subject.type} ${subject.number}`,
    oninput: (event) => rename(subject, event.target.value),
    ...properties,
  });
}

export function showSaveButton() {
  saveButton.hidden = !typed.size;
  saveButton.textContent = `Save ${counted(typed.size, "name")}`;
  saveButton.title = "Then run: topickin edit MODEL --names names.csv";
  saveButton.onclick = () => {
    downloadCsv(
      "names",
      ["topic", "name"],
      [...typed].map(([topic, name]) => ({ topic, name })),
    );
  };
}
