// Give the ranking for any tumors: the one made beforehand for a group, or else one made here.

import { isMissing, remembered, unpack } from "./arrays.js";
import { groupings, models, numberInSide, tumorsByLevel } from "./samples.js";
import { rankSelection } from "./selection.js";
import { VERDICTS } from "./verdict.js";

/** List the groups that were ranked beforehand, each with a reader of a model's row. See `_grouping` in _rankings.py. */
export const rankedGroups = remembered(async (similarity) => {
  const groups = similarity.groupings.map(async (grouping, i) => {
    const entries = Object.entries(grouping?.columns ?? {});
    const columns = await Promise.all(entries.map(async ([name, packed]) => [name, await unpack(packed)]));
    return (grouping?.groups ?? []).map((group, number) => {
      const [column, level] = [groupings[i], groupings[i].levels.indexOf(group)];
      function rowOf(model) {
        const row = { index: model };
        for (const [name, values] of columns) row[name] = values[number * models.length + numberInSide[model]];
        return { ...row, rival: grouping.rivals[row.rival], verdict: VERDICTS[row.verdict] };
      }
      return { grouping, column, level, group, n_tumors: tumorsByLevel(column).get(level).length, rowOf };
    });
  });
  return (await Promise.all(groups)).flat();
});

export const groupRanking = ({ rowOf }) =>
  models
    .map(rowOf)
    .filter((row) => !isMissing(row.rank))
    .sort((a, b) => a.rank - b.rank);

const madeHere = new Map();

/** Return the ranked `rows`, which are null if the page lacks the scores, and the `grouping` that held them, if any. */
export async function ranking(similarity, { column, level, tumors }) {
  const group = (await rankedGroups(similarity)).find((each) => each.column === column && each.level === level);
  if (group) return { rows: groupRanking(group), grouping: group.grouping };
  if (madeHere.get(similarity)?.key !== String(tumors)) {
    madeHere.set(similarity, {
      key: String(tumors),
      rows: similarity.pairs && (await rankSelection(similarity, tumors)),
    });
  }
  return { rows: madeHere.get(similarity).rows };
}
