// Rank the models for a selection made in the page, as get.rank_models does. A test holds the two together.

import { range, remembered, rowOf, unpack, unpackCodes } from "./arrays.js";
import { relativeDistances, verdictOf } from "./verdict.js";
import { models, numberInSide } from "./samples.js";

const RESAMPLES = 200;
// More tumors than this are pooled at random into as many batches, and the batches are resampled.
const MOST_BATCHES = 400;

/** Make a reader of one tumor's scores, with NaN for an absent pair: a product of two points, and perhaps a remainder. */
const scoreReader = remembered(async ({ pairs, points }) => {
  const [left, right, lowest] = await Promise.all([pairs.left ?? points, pairs.right, pairs.lowest].map(unpack));
  const codes = pairs.remainder && (await unpackCodes(pairs.remainder));
  const [rank, { step = 0, missing } = {}] = [right.length / models.length, pairs.remainder];
  const read = (row) => {
    const scores = new Float64Array(codes ? rowOf(codes, row, models.length) : models.length);
    for (let m = 0; m < scores.length; m++) {
      let sum = scores[m] === missing ? NaN : scores[m] * step;
      for (let r = 0; r < rank; r++) sum += left[row * rank + r] * right[m * rank + r];
      scores[m] = sum;
    }
    return scores;
  };
  return { read, lowest };
});

/** Draw whole numbers below `n`, in the same order at every visit (Park and Miller's generator). */
function randomDraws() {
  let seed = 1;
  return (n) => {
    seed = (seed * 48271) % 2147483647;
    return Math.floor((seed / 2147483647) * n);
  };
}

function addTo(totals, values) {
  for (let m = 0; m < totals.length; m++) totals[m] += values[m];
}

const bestFirst = (candidates, totals) => candidates.toSorted((a, b) => totals[b] - totals[a]);

/** Give each model's ranks, in ascending order, if the batches are resampled and each total gains a normal error. */
function resampledRanks(batches, candidates, error, draw) {
  const uniform = () => (draw(2 ** 30) + 0.5) / 2 ** 30;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const ranks = models.map(() => new Int32Array(RESAMPLES));
  for (let round = 0; round < RESAMPLES; round++) {
    const totals = Float64Array.from(models, () => error * normal());
    for (let i = 0; i < batches.length; i++) addTo(totals, batches[draw(batches.length)]);
    for (const [place, m] of bestFirst(candidates, totals).entries()) ranks[m][round] = place + 1;
  }
  return ranks.map((found) => found.sort());
}

export async function rankSelection(similarity, selected) {
  const { read, lowest } = await scoreReader(similarity);
  const scored = selected.filter((tumor) => !Number.isNaN(lowest[numberInSide[tumor]]));
  if (!scored.length) return [];
  const draw = randomDraws();
  const shuffled = scored.map((tumor) => [draw(2 ** 30), numberInSide[tumor]]).sort((a, b) => a[0] - b[0]);
  const batches = range(Math.min(scored.length, MOST_BATCHES)).map(() => new Float64Array(models.length));
  const [totals, hasScore] = [new Float64Array(models.length), new Uint8Array(models.length)];
  shuffled.forEach(([, row], i) => {
    const scores = read(row);
    for (let m = 0; m < scores.length; m++) {
      if (Number.isNaN(scores[m])) scores[m] = lowest[row];
      else hasScore[m] = 1;
    }
    addTo(batches[i % batches.length], scores);
    addTo(totals, scores);
  });

  const order = bestFirst(
    range(models.length).filter((m) => hasScore[m]),
    totals,
  );
  const resampled = resampledRanks(batches, order, scored.length * similarity.modelError, draw);
  const quantile = (m, share) => resampled[m][Math.round(share * (RESAMPLES - 1))];
  const distances = await relativeDistances(
    similarity,
    scored,
    totals.map((total) => total / scored.length),
  );
  return order.map((m, place) => ({
    index: models[m],
    rank: place + 1,
    rank_low: Math.min(quantile(m, 0.025), place + 1),
    rank_high: Math.max(quantile(m, 0.975), place + 1),
    similarity: Number((totals[m] / scored.length).toFixed(4)),
    distance: Number(distances[m].toFixed(4)),
    verdict: verdictOf(distances[m]),
  }));
}
