// Judge the models for a selection made in the page, as get.rank_models does. A test holds the two together.

import { content, median, range, remembered, rowOf, thinned, unpack } from "./arrays.js";
import { isTumor, models, tumors } from "./samples.js";

export const VERDICTS = ["good", "fair", "poor"];

const alignedSpace = remembered(async (rule) => {
  const values = await unpack(rule.points);
  const points = range(isTumor.length).map((i) => rowOf(values, i, values.length / isTumor.length));
  const isPlaced = (sample) => !Number.isNaN(points[sample][0]);
  const landmarks = thinned(tumors.filter(isPlaced), rule.mostTumors);
  const wanted = Math.max(rule.fewestNeighbors, Math.round(rule.neighborhoodShare * landmarks.length));
  const k = Math.min(wanted, landmarks.length - 1);

  function distances(sample, others) {
    const [a, found] = [points[sample], new Float64Array(others.length)];
    for (let i = 0; i < others.length; i++) {
      const b = points[others[i]];
      let sum = 0;
      for (let d = 0; d < a.length; d++) sum += (a[d] - b[d]) * (a[d] - b[d]);
      found[i] = Math.sqrt(sum);
    }
    return found;
  }

  const radius = (sample) => distances(sample, landmarks).sort()[k];
  return { isPlaced, distances, radius, widestUnit: rule.widestUnit * median(landmarks.map(radius)) };
});

/** Give each model's distance to the tumors, in units of their distance to each other. */
export async function relativeDistances(selected) {
  const space = content.verdicts.points && (await alignedSpace(content.verdicts));
  const group = space ? thinned(selected.filter(space.isPlaced), content.verdicts.mostTumors) : [];
  if (!group.length) return models.map(() => NaN);
  const between = group.flatMap((tumor, i) => [...space.distances(tumor, group.slice(0, i))]);
  const apart = group.length > 1 ? median(between) : space.radius(group[0]);
  const mixed = group.length > 1 ? (content.verdicts.mixed * space.widestUnit ** 2) / apart : Infinity;
  const unit = Math.min(apart, space.widestUnit, mixed);
  return models.map((model) => median(space.distances(model, group)) / unit);
}

export function verdictOf(distance) {
  if (Number.isNaN(distance)) return undefined;
  return VERDICTS[content.verdicts.limits.filter((limit) => distance > limit).length];
}
