// What the panels share: the columns of their tables, whose rows name a sample by the number in `index`, and links.

import { content, isMissing } from "./arrays.js";
import { badge, button, element, menu, note, percent } from "./dom.js";
import { showing } from "./places.js";
import { aliases, describe, describing, groupTitle, kinds, models, names, shownName, valueAt } from "./samples.js";
import { openSample, selectGroup, state, update } from "./state.js";
import { VERDICTS } from "./verdict.js";

export const link = (text, onclick) => button(text, onclick, { className: "link" });
export const sampleLink = (sample) => link(shownName(sample), () => openSample(sample, showing(state, sample)));
export const groupLink = (column, level) => link(groupTitle(column, level), () => selectGroup(column, level));

export const interval = (row) => (isMissing(row.rank_low) ? "" : `(${row.rank_low}–${row.rank_high})`);
export const RANK = [
  {
    name: "rank",
    digits: 0,
    cell: (row) => [String(row.rank), element("span", { className: "interval" }, interval(row))],
  },
  ...["rank_low", "rank_high"].map((name) => ({ name, exportOnly: true })),
];
export const SIMILARITY = { name: "similarity", help: "Higher is more alike.", digits: 3 };
export const GROUP = {
  name: "group",
  className: "wraps",
  filtered: true,
  text: (row) => groupTitle(row.column, row.level),
  cell: (row) => groupLink(row.column, row.level),
};
export const VERDICT = {
  name: "verdict",
  filtered: true,
  order: (row) => VERDICTS.indexOf(row.verdict),
  cell: (row) => badge(row.verdict),
};
const [GOOD, FAIR] = content.verdicts.limits;
export const DISTANCE = {
  name: "distance",
  help: `The similarity that the tumors ask of a model, over the one that it has. Up to ${GOOD} is good, up to ${FAIR} fair.`,
  digits: 2,
};

/** A similarity that gives no verdicts has no column for them on the screen. */
export const ifJudged = (similarity, ...columns) =>
  columns.map((column) => ({ ...column, exportOnly: Boolean(similarity.refusal) }));

/** Say in one line what the intervals and the verdicts mean. */
export function glossary(similarity, { intervals = true } = {}) {
  const ranks =
    "In brackets: where the rank would lie 95% of the time, with other such tumors and another laboratory's models. ";
  const asked = (limit) => percent(content.verdicts.share / limit);
  const verdicts = [
    [badge("good"), ` at least ${asked(GOOD)} as similar to the tumors as they are to each other; `],
    [badge("fair"), ` at least ${asked(FAIR)}; `, badge("poor"), " no stand-in."],
  ];
  return Object.assign(note(intervals && ranks, !similarity.refusal && verdicts), { id: "glossary" });
}

export const severalModelKinds = new Set(models.map((model) => kinds.values[model])).size > 1;
export const aboutModels = severalModelKinds ? [kinds, ...describing] : describing;

const OWN_COLUMNS = new Set([
  ...["index", "model", "tumor", "sample", "usual_name", "call", "confidence", "remark", "group", "column", "level"],
  ...[
    "rank",
    "rank_low",
    "rank_high",
    "similarity",
    "distance",
    "verdict",
    "specificity",
    "rival",
    "difference",
    "carries",
  ],
]);

/** Keep an annotation apart from a table's own column of the same name. */
const annotationKey = ({ name }) => (OWN_COLUMNS.has(name) ? `obs_${name}` : name);
export const annotationColumns = (columns, more) =>
  columns.map((column) => ({
    name: annotationKey(column),
    title: column.name,
    filtered: true,
    className: "wide",
    ...more,
  }));

/** The sample's name. The table shows a model's usual name, and the export has both.
 *  A narrow table has no room for columns of annotation, and shows those `about` the sample beneath its name. */
export function nameColumns(title, about = []) {
  const cell = (row) => [
    sampleLink(row.index),
    element("span", { className: "note narrow" }, describe(row.index, about)),
  ];
  const name = { name: title, filtered: true, text: (row) => shownName(row.index), cell };
  return aliases.size && title !== "tumor" ? [name, { name: "usual_name", exportOnly: true }] : [name];
}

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
  return titles.length > 1 && menu("similarity", "Score", titles, chosen, (i) => update({ score: titles[i] }));
}

/** With two scores, an export's name says which one it holds. */
export const byScore = (name, similarity) =>
  content.similarities.length > 1 ? `${name} by ${similarity.title}` : name;

export const NO_SIMILARITY =
  "There is no similarity to rank by. Run oa.tl.similarity(data), and write the report again.";
