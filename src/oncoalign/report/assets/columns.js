// The columns that the panels' tables share. A row names its sample by the number in `index`.

import { content, isMissing } from "./arrays.js";
import { badge, button, element, menu } from "./dom.js";
import { aliases, describing, kinds, models, names, shownName, valueAt } from "./samples.js";
import { openSample, selectGroup, update } from "./state.js";

export const link = (text, onclick) => button(text, onclick, { className: "link" });
export const sampleLink = (sample) => link(shownName(sample), () => openSample(sample));
export const groupLink = (column, name) => link(name, () => selectGroup(column, column.levels.indexOf(name)));

export const RANK = {
  name: "rank",
  help: "By mean similarity. In brackets, 95% of the ranks when the tumors are resampled.",
  digits: 0,
  cell: (row) => [
    String(row.rank),
    !isMissing(row.rank_low) && element("span", { className: "interval" }, `(${row.rank_low}–${row.rank_high})`),
  ],
};
export const INTERVAL = ["rank_low", "rank_high"].map((name) => ({ name, exportOnly: true }));
export const SIMILARITY = { name: "similarity", help: "Higher is more alike.", digits: 3 };
export const VERDICT = {
  name: "verdict",
  help: "Good: about as near to these tumors as one more of them. Fair: near, but outside the group. Poor: no stand-in.",
  cell: (row) => badge(row.verdict),
};
const [GOOD, FAIR] = content.verdicts.limits;
export const DISTANCE = {
  name: "distance",
  help: `Its distance to the tumors, over their distance to each other. Up to ${GOOD} is good, up to ${FAIR} fair.`,
  digits: 2,
};

/** The sample's name. The table shows a model's usual name, and the export has both. */
export function nameColumns(title) {
  const name = { name: title, cell: (row) => sampleLink(row.index) };
  return aliases.size && title !== "tumor" ? [name, { name: "usual_name", exportOnly: true }] : [name];
}

export const severalModelKinds = new Set(models.map((model) => kinds.values[model])).size > 1;

const OWN_COLUMNS = new Set([
  ...["index", "model", "tumor", "sample", "usual_name", "call", "confidence", "remark"],
  ...["rank", "rank_low", "rank_high", "similarity", "distance", "verdict", "specificity", "rival"],
]);

/** Keep an annotation apart from a table's own column of the same name. */
const annotationKey = ({ name }) => (OWN_COLUMNS.has(name) ? `obs_${name}` : name);
export const annotationColumns = (columns) => columns.map((column) => ({ name: annotationKey(column), title: column.name }));

/** Add to each row its sample's name, under `title`, and its annotation. */
export function described(rows, title, columns = [kinds, ...describing]) {
  return rows.map((row) => ({
    ...Object.fromEntries(columns.map((column) => [annotationKey(column), valueAt(column, row.index)])),
    ...row,
    [title]: names[row.index],
    usual_name: aliases.get(row.index),
  }));
}

export function similarityMenu(chosen) {
  const titles = content.similarities.map((similarity) => similarity.title);
  return titles.length > 1 && menu("similarity", "Score", titles, chosen, (similarity) => update({ similarity }));
}

export const NO_SIMILARITY = "There is no similarity to rank by. Run oa.tl.similarity(data), and write the report again.";
