// The samples, known by their numbers: the cohort's first, then the user's own.

import { content, isMissing, range, remembered, unpack } from "./arrays.js";

export const { names } = content.samples;
export const isTumor = await unpack(content.samples.isTumor);
export const isOwn = (sample) => sample >= isTumor.length;
export const tumors = range(isTumor.length).filter((i) => isTumor[i]);
export const models = range(isTumor.length).filter((i) => !isTumor[i]);
export const ownSamples = range(names.length).slice(isTumor.length);

/** Each of the cohort's samples' number among the tumors, or among the models. */
export const numberInSide = new Int32Array(isTumor.length);
for (const side of [tumors, models]) for (const [i, sample] of side.entries()) numberInSide[sample] = i;

export const aliases = new Map(content.samples.aliases.map((alias, i) => [models[i], alias]));
export const shownName = (sample) => aliases.get(sample) || names[sample];
/** The names and accession numbers that a sample has besides the one shown. */
export function otherNames(sample) {
  const accessions = isTumor[sample] === 0 ? content.samples.accessions.map((list) => list[numberInSide[sample]]) : [];
  return [...new Set([names[sample], ...accessions])].filter((name) => name && name !== shownName(sample));
}

export const annotations = await Promise.all(
  content.samples.columns.map(async (column) => ({ ...column, values: await unpack(column.values) })),
);
export const annotationNamed = (name) => annotations.find((column) => column.name === name);
export const kinds = annotationNamed(content.roles.kind);
export const labels = annotationNamed(content.roles.label);
export const groupings = content.groupings.map(annotationNamed);

/** The columns that help to recognise a sample, in tooltips and tables. */
export const describing = [...new Set([labels, ...groupings])].filter((column) => column && column !== kinds);

export function valueAt(column, sample) {
  if (!column) return undefined;
  return column.levels ? column.levels[column.values[sample]] : column.values[sample];
}

export function textOf(column, sample) {
  const value = valueAt(column, sample);
  if (isMissing(value)) return "";
  return column.levels || Number.isInteger(value) ? String(value) : String(Number(value.toPrecision(3)));
}

export const describe = (sample, columns) =>
  columns
    .map((column) => textOf(column, sample))
    .filter(Boolean)
    .join(", ");
export const membersOf = (column, level) => range(names.length).filter((i) => column.values[i] === level);
export const tumorsByLevel = remembered((column) => Map.groupBy(tumors, (tumor) => column.values[tumor]));

/** Name the labels that some tumors have, the commonest first: "pancreas", or "lung, skin, breast and 2 more". */
export function labelsAmong(samples) {
  const groups = [...Map.groupBy(samples, (sample) => valueAt(labels, sample))].filter(([name]) => name);
  const found = groups.sort((a, b) => b[1].length - a[1].length).map(([name]) => name);
  return found.slice(0, 3).join(", ") + (found.length > 3 ? ` and ${found.length - 3} more` : "");
}

/** Name a group with its tumors' label, since "adenocarcinoma" alone does not say of what. */
export function groupTitle(column, level) {
  if (column === kinds && tumorsByLevel(kinds).has(level)) return "all tumors";
  const within = column === labels ? "" : labelsAmong(tumorsByLevel(column).get(level) ?? []);
  return column.levels[level] + (within && ` (${within})`);
}

export const selectionTitle = ({ column, level, title }) => (column ? groupTitle(column, level) : title);

/** Give one of the user's samples' `correction`, `remoteness` and `coverage`, and whether it is too `remote`. */
export const placementOf = (sample) => content.query.placements[sample - isTumor.length];

/** List a sample's nearest others, from what `nearest` in _rankings.py packed. */
export async function nearestOf(packed, row) {
  const [samples, scores] = await Promise.all([unpack(packed.samples), unpack(packed.scores)]);
  return range(packed.k)
    .map((i) => ({ rank: i + 1, index: samples[row * packed.k + i], similarity: scores[row * packed.k + i] }))
    .filter((match) => !isMissing(match.similarity));
}

/** List the tumors that an open model, or one of the user's samples, resembles most. */
export async function nearestTumors(sample, similarity) {
  if (sample === null || isTumor[sample]) return [];
  const packed = isOwn(sample) ? content.query.tumors : content.similarities[similarity]?.nearest;
  return packed ? nearestOf(packed, isOwn(sample) ? sample - isTumor.length : numberInSide[sample]) : [];
}
