// Say why a model matches a group of tumors: by genes and pathways (see _reasons.py), and by driver events.

import { content, range, rowOf, unpack } from "./arrays.js";
import { element, note } from "./dom.js";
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

/** Explain a model for the first of these groups for which the page holds the names. */
export async function reasons(model, groups) {
  const { pairs = [], genes, pathways } = content.reasons ?? {};
  const pairOf = ({ column, level }) =>
    pairs.findIndex((pair) => pair[0] === column?.name && pair[1] === column.levels[level] && pair[2] === model);
  const group = groups.find((each) => pairOf(each) >= 0);
  if (!group)
    return [
      note("This page holds no genes for this match. oa.get.explain_genes gives them, from the expression data."),
    ];
  const parts = await Promise.all([
    namesFor(pairOf(group), "Genes", genes),
    namesFor(pairOf(group), "Pathways", pathways),
  ]);
  return [
    element("h3", {}, `What it shares with ${groupTitle(group.column, group.level)}, and what it does not`),
    element("div", { className: "reasons" }, parts),
    note(
      "High and low are against all other samples; higher and lower are against these tumors. The strongest come first.",
    ),
  ];
}
