// The numbers behind the mark that is under the pointer or has the focus.

import { markOf } from "./chart.js";
import { definitions, element } from "./dom.js";

const box = document.getElementById("tooltip");
const MARGIN = 14;

function showTooltip(node, x, y) {
  const { tooltip } = markOf(node);
  box.hidden = !tooltip;
  if (!tooltip) return;
  const { title, ...lines } = tooltip;
  box.replaceChildren(element("b", {}, title), definitions("pairs", Object.entries(lines)));
  const isLow = y + MARGIN + box.offsetHeight > innerHeight;
  box.style.left = `${Math.min(x + MARGIN, document.body.clientWidth - box.offsetWidth - MARGIN)}px`;
  box.style.top = `${isLow ? y - MARGIN - box.offsetHeight : y + MARGIN}px`;
}

export function hideTooltip() {
  box.hidden = true;
}

export function watchMarks() {
  addEventListener("pointermove", (event) => showTooltip(event.target, event.clientX, event.clientY));
  addEventListener("scroll", hideTooltip);
  document.addEventListener("focusin", ({ target }) => {
    const { left, bottom } = target.getBoundingClientRect();
    showTooltip(target.firstChild ?? target, left, bottom);
  });
}
