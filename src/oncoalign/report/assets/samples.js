// The samples, known by their numbers: the cohort's first, then the user's own.

const { names } = content.samples;
const isTumor = await unpack(content.samples.isTumor);
const tumors = range(isTumor.length).filter((i) => isTumor[i]);
const models = range(isTumor.length).filter((i) => !isTumor[i]);
const ownSamples = range(names.length).slice(isTumor.length);

/** Each of the cohort's samples' number among the tumors, or among the models. */
const numberInSide = new Int32Array(isTumor.length);
for (const side of [tumors, models]) side.forEach((sample, i) => (numberInSide[sample] = i));

const aliases = new Map(content.samples.aliases.map((alias, i) => [models[i], alias]));
const shownName = (sample) => aliases.get(sample) || names[sample];

const annotations = await Promise.all(
  content.samples.columns.map(async (column) => ({ ...column, values: await unpack(column.values) })),
);
const annotationNamed = (name) => annotations.find((column) => column.name === name);
const kinds = annotationNamed(content.roles.kind);
const labels = annotationNamed(content.roles.label);
const groupings = content.groupings.map(annotationNamed);

/** The columns that help to recognise a sample, in tooltips and tables. */
const describing = [...new Set([labels, ...groupings])].filter((column) => column && column !== kinds);

function valueOf(column, sample) {
  if (!column) return undefined;
  return column.levels ? column.levels[column.values[sample]] : column.values[sample];
}

function textOf(column, sample) {
  const value = valueOf(column, sample);
  if (isMissing(value)) return "";
  return column.levels || Number.isInteger(value) ? String(value) : String(Number(value.toPrecision(3)));
}

const membersOf = (column, level) => range(names.length).filter((i) => column.values[i] === level);

/** Say what a sample was called as, if it was. */
function callOf(sample) {
  const [call, confidence, unmatched] = ["call", "confidence", "unmatched"].map((role) =>
    valueOf(annotationNamed(content.roles[role]), sample),
  );
  const annotated = valueOf(labels, sample);
  const differs = Boolean(call && annotated) && annotated !== call;
  return { call, confidence, annotated, differs, unmatched: unmatched === "True" };
}

/** List a sample's nearest others, from what `nearest` in _rankings.py packed. */
async function nearestOf(packed, row) {
  const [samples, scores] = await Promise.all([unpack(packed.samples), unpack(packed.scores)]);
  return range(packed.k)
    .map((i) => ({ rank: i + 1, index: samples[row * packed.k + i], similarity: scores[row * packed.k + i] }))
    .filter((match) => !isMissing(match.similarity));
}
