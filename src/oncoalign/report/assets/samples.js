// The samples, known by their numbers: the cohort's first, then the user's own.

import { content, isMissing, range, unpack } from "./arrays.js";

export const { names } = content.samples;
export const isTumor = await unpack(content.samples.isTumor);
export const tumors = range(isTumor.length).filter((i) => isTumor[i]);
export const models = range(isTumor.length).filter((i) => !isTumor[i]);
export const ownSamples = range(names.length).slice(isTumor.length);

/** Each of the cohort's samples' number among the tumors, or among the models. */
export const numberInSide = new Int32Array(isTumor.length);
for (const side of [tumors, models]) for (const [i, sample] of side.entries()) numberInSide[sample] = i;

export const aliases = new Map(content.samples.aliases.map((alias, i) => [models[i], alias]));
export const shownName = (sample) => aliases.get(sample) || names[sample];

export const annotations = await Promise.all(
  content.samples.columns.map(async (column) => ({ ...column, values: await unpack(column.values) })),
);
const annotationNamed = (name) => annotations.find((column) => column.name === name);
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

export const membersOf = (column, level) => range(names.length).filter((i) => column.values[i] === level);

/** Say what a sample was called as, if it was. */
export function callOf(sample) {
  const [call, confidence, unmatched] = ["call", "confidence", "unmatched"].map((role) =>
    valueAt(annotationNamed(content.roles[role]), sample),
  );
  const annotated = valueAt(labels, sample);
  const differs = Boolean(call && annotated) && annotated !== call;
  return { call, confidence, annotated, differs, unmatched: unmatched === "True" };
}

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
  const isOwn = sample >= isTumor.length;
  const packed = isOwn ? content.query.tumors : content.similarities[similarity]?.nearest;
  return packed ? nearestOf(packed, isOwn ? sample - isTumor.length : numberInSide[sample]) : [];
}
