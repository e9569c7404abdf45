// Judge the models for a selection made in the page, as get.rank_models does. A test holds the two together.

import { content, rowOf, unpack } from "./arrays.js";
import { numberInSide, tumors } from "./samples.js";

export const VERDICTS = ["good", "fair", "poor"];

/** Give the similarity that the tumors ask of a model, over the mean similarity that each model has. */
export async function relativeDistances({ refusal, points }, selected, means) {
  if (refusal) return means.map(() => NaN);
  const [{ share, least, farthest }, values] = [content.verdicts, await unpack(points)];
  const rows = selected.map((tumor) => rowOf(values, numberInSide[tumor], values.length / tumors.length));
  const placed = rows.filter((point) => !Number.isNaN(point[0])); // a multi-omic score needs no expression
  const centre = rows[0].map((_, d) => placed.reduce((sum, point) => sum + point[d], 0) / placed.length);
  const asked = Math.max(share * Math.hypot(...centre) ** 2, least);
  return means.map((mean) => asked / Math.max(mean, asked / farthest));
}

export function verdictOf(distance) {
  if (Number.isNaN(distance)) return undefined;
  return VERDICTS[content.verdicts.limits.filter((limit) => distance > limit).length];
}
