// The search box over items and words.

const MOST_MATCHES = 10;

/** Neither case nor full-width letters matter. */
const folded = (text) => text.normalize("NFKC").toLowerCase();

function searchIndex() {
  const items = Object.keys(model.items).map((key) => {
    const { id, label, size } = itemOf(key);
    return { label, remark: `item ${id}`, texts: [label, id].map(folded), size, open: () => showItem(key) };
  });
  const words = Object.keys(isLog ? {} : model.words).map((key) => {
    const { label, kind, total } = wordOf(key);
    return { label, remark: `word of ${kind}`, texts: [folded(label)], size: total, open: () => showWord(key) };
  });
  return [...words, ...items].sort((one, other) => other.size - one.size);
}

/** Whole matches first, then beginnings, then the rest; within each, the most used. */
function matching(index, query) {
  const found = index.filter(({ texts }) => texts.some((text) => text.includes(query)));
  const whole = found.filter(({ texts }) => texts.includes(query));
  const begun = found.filter(({ texts }) => texts.some((text) => text.startsWith(query)));
  return [...new Set([...whole, ...begun, ...found])].slice(0, MOST_MATCHES);
}

function setUpSearch() {
  const [box, list] = [byId("search"), byId("matches")];
  let index;
  let matches = [];
  let active = 0;

  const setOpen = (isOpen) => {
    list.hidden = !isOpen;
    box.setAttribute("aria-expanded", isOpen);
  };
  const choose = (match) => {
    setOpen(false);
    match.open();
  };
  const draw = () => {
    const options = matches.map((match, at) => {
      const option = { id: `match-${at}`, role: "option", "aria-selected": at === active, onclick: () => choose(match) };
      return html("li", option, html("span", {}, match.label), html("small", {}, match.remark));
    });
    list.replaceChildren(...(options.length ? options : [html("li", { class: "quiet" }, "No match in this report.")]));
    box.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    setOpen(box.value.trim() !== "");
  };

  box.placeholder = `Search items${isLog ? "" : " and words"}  ( / )`;
  box.addEventListener("input", () => {
    const query = folded(box.value).trim();
    index ??= searchIndex();
    [matches, active] = [query ? matching(index, query) : [], 0];
    draw();
  });
  box.addEventListener("keydown", (event) => {
    if (event.isComposing) return; // these keys belong to the input method while Chinese is being typed
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") setOpen(false);
    else if (event.key === "Enter" && matches.length) choose(matches[active]);
    else if (step && matches.length) {
      event.preventDefault();
      active = (active + step + matches.length) % matches.length;
      draw();
    }
  });
  box.addEventListener("blur", () => setOpen(false));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // a blur would come before the click
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box) return;
    event.preventDefault();
    box.select();
    box.focus();
  });
}
