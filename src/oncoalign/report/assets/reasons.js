// Say why a model matches a group of tumors: by genes and pathways (see _reasons.py), and by driver events.

import { content, range, rowOf, unpack } from "./arrays.js";
import { element, note, percent } from "./dom.js";
import { commonEvents, events } from "./events.js";
import { groupTitle } from "./samples.js";

/** By the two flags of a row: whether the model departs from the tumors, and whether it is higher. */
const HEADINGS = [
  ["High in both", 0, 1],
  ["Low in both", 0, 0],
  ["Higher in the model", 1, 1],
  ["Lower in the model", 1, 0],
];

const line = (term, text) => text && [element("dt", {}, term), element("dd", {}, text)];

async function namesFor(pair, title, found) {
  if (!found || pair >= found.pairs) return null;
  const values = await unpack(found.rows);
  const rows = range(values.length / 4)
    .map((i) => rowOf(values, i, 4))
    .filter(([number]) => number === pair);
  const lines = HEADINGS.map(([heading, departs, higher]) => {
    const names = rows.filter((row) => row[2] === departs && row[3] === higher).map((row) => found.names[row[1]]);
    return line(heading, names.join(title === "Genes" ? ", " : "; "));
  });
  return element(
    "div",
    { id: title.toLowerCase() },
    element("h4", {}, title),
    rows.length ? element("dl", {}, lines) : note("None stands out."),
  );
}

const part = (...children) => element("div", { className: "reasons" }, children);

/** Explain a model for the first of these groups for which the page holds the names. */
export async function sharedGenes(model, groups) {
  const { pairs = [], genes, pathways } = content.reasons ?? {};
  const pairOf = ({ column, level }) =>
    pairs.findIndex((pair) => pair[0] === column?.name && pair[1] === column.levels[level] && pair[2] === model);
  const group = groups.find((each) => pairOf(each) >= 0);
  if (!group)
    return note("This page holds no genes for this match. oa.get.explain_genes finds them in the expression.");
  return part(
    element("h3", {}, `What it shares with ${groupTitle(group.column, group.level)}, and what it does not`),
    await namesFor(pairOf(group), "Genes", genes),
    await namesFor(pairOf(group), "Pathways", pathways),
    note("High and low are against all other samples; higher and lower are against these tumors."),
  );
}

/** Say which of a group's common events a model carries, and what else it does. */
export function sharedEvents(model, group) {
  if (!events.size) return null;
  const common = group ? commonEvents(group) : [];
  const listed = (state) =>
    common
      .filter(([name]) => Object.is(events.get(name)(model), state))
      .map(([name, share]) => `${name} (${percent(share)})`)
      .join(", ");
  const others = [...events].filter(([name, stateOf]) => stateOf(model) === 1 && !new Map(common).has(name));
  const lines = [
    line("Carries", listed(1)),
    line("Lacks", listed(0)),
    line("Not measured", listed(NaN)),
    line(common.length ? "Also carries" : "Carries", others.map(([name]) => name).join(", ")),
  ].filter(Boolean);
  const isMeasured = [...events.values()].some((stateOf) => !Number.isNaN(stateOf(model)));
  return part(
    element("h3", {}, "Driver events"),
    lines.length ? element("dl", { id: "events" }, lines) : note(isMeasured ? "None was found." : "Not measured."),
    common.length > 0 && note(`In brackets: the share of the ${groupTitle(group.column, group.level)} tumors with it.`),
  );
}
