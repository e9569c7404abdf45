// Judge the models for a selection made in the page, as get.rank_models does. A test holds the two together.

import { content, remembered, rowOf, unpack } from "./arrays.js";
import { isTumor } from "./samples.js";

export const VERDICTS = ["good", "fair", "poor"];

const alignedSpace = remembered((rule) => unpack(rule.points));

/** Give the similarity that the tumors ask of a model, over the mean similarity that each model has. */
export async function relativeDistances(similarity, selected, means) {
  if (!similarity.hasVerdicts) return means.map(() => NaN);
  const [rule, values] = [content.verdicts, await alignedSpace(content.verdicts)];
  const points = selected.map((tumor) => rowOf(values, tumor, values.length / isTumor.length));
  const placed = points.filter((point) => !Number.isNaN(point[0]));
  const centre = points[0].map((_, d) => placed.reduce((sum, point) => sum + point[d], 0) / placed.length);
  const alike = centre.reduce((sum, value) => sum + value * value, 0);
  const asked = Math.max(rule.share * alike, rule.least);
  return means.map((mean) => asked / Math.max(mean, asked / rule.farthest));
}

export function verdictOf(distance) {
  if (Number.isNaN(distance)) return undefined;
  return VERDICTS[content.verdicts.limits.filter((limit) => distance > limit).length];
}
