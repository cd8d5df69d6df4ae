// Building elements. Text goes in as text nodes only, so a name can never become markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A part of a drawing that works like a button, also from the keyboard. */
function pressable(label, action, attributes, ...children) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
  };
  const button = { role: "button", tabindex: 0, "aria-label": label, onclick: action, onkeydown };
  return svg("g", { ...button, ...attributes }, svg("title", {}, label), children);
}

/** A titled list of bars. Each entry has a label, a value, an action, and maybe a paler whole and a hue. */
function bars(title, entries, format) {
  const longest = Math.max(...entries.map((entry) => entry.whole ?? entry.value));
  const rows = entries.map(({ label, value, whole = 0, action, colour }) => {
    const lengths = { "--part": `${(100 * value) / longest}%`, "--whole": `${(100 * whole) / longest}%` };
    const button = { ...lengths, ...colour, title: label, onclick: action };
    return html("li", {}, html("button", button, html("span", {}, label), html("small", {}, format(value))));
  });
  const list = rows.length ? html("ol", { class: "bars" }, rows) : html("p", { class: "quiet" }, "None.");
  return html("div", {}, html("h3", {}, title), list);
}

/** The entries of a description list, from [term, value, explanation]. Missing values are skipped. */
const definitions = (entries) =>
  entries
    .filter(([, value]) => value !== undefined)
    .map(([term, value, title = ""]) => html("div", { title }, html("dt", {}, term), html("dd", {}, value)));

/** In Latin letters. A Chinese character is about two. */
const widthOf = (text) => [...text].reduce((sum, character) => sum + (character.codePointAt(0) >= 0x2e80 ? 1.8 : 1), 0);

/** Text cut to a width in Latin letters. */
function clipped(text, width) {
  let kept = "";
  for (const character of text) {
    width -= widthOf(character);
    if (width < 0) return `${kept}…`;
    kept += character;
  }
  return kept;
}

function reveal(section) {
  section.focus({ preventScroll: true });
  section.scrollIntoView({ block: "nearest" });
}

const percent = (share) => `${(100 * share).toFixed(share < 0.001 ? 2 : 1)}%`;
const [WHOLE, TENTHS] = [0, 1].map((digits) => new Intl.NumberFormat("en", { maximumFractionDigits: digits }));
const amount = (value) => (value < 10 ? TENTHS : WHOLE).format(value);
const counted = (count, noun) => `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;
