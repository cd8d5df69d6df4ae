// How the model was trained, how to read its figures, and what the page leaves out.

import { chart } from "./chart.js";
import { columns, definitions, element, section, stack, whole } from "./dom.js";
import { model } from "./model.js";

export function aboutView() {
  const facts = Object.entries(model.facts).map(([name, value]) => [
    name.replaceAll("_", " "),
    shown(name, value),
  ]);
  const note = "The first chain's log-likelihood per token. It levels off once the sampler has converged.";
  const curve = chart("convergence", { title: "Convergence", note }, () => ({ rows: model.curve }));
  const paragraphs = (texts) => texts.map((text) => element("p.prose", {}, text));
  const reading = section("Reading the figures", "", paragraphs(Object.values(model.hints)));
  const limits = section(
    "What this page leaves out",
    "",
    paragraphs(["It holds no user's id or history.", ...model.leftOut]),
  );
  const body = columns(stack(curve, reading, limits), section("Training", "", definitions("pairs", facts)));
  return { title: "About this model", parts: [element("h1", {}, "About this model"), body] };
}

function shown(name, value) {
  if (Array.isArray(value)) return value.join(", ");
  if (typeof value === "object")
    return Object.entries(value)
      .map((pair) => pair.join(": "))
      .join(", ");
  if (typeof value === "boolean") return value ? "yes" : "no";
  return Number.isInteger(value) && name !== "seed" ? whole(value) : String(value);
}
