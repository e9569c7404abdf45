// Give the ranking for any tumors: the one made beforehand for a group, or else one made here.

import { isMissing, remembered, unpack } from "./arrays.js";
import { VERDICTS } from "./likeness.js";
import { groupings, models } from "./samples.js";
import { rankSelection } from "./selection.js";

/** Make a reader of one model's row in one group's ranking. See `_grouping` in _rankings.py. */
const rankingReader = remembered(async (grouping) => {
  const entries = Object.entries(grouping.columns);
  const columns = await Promise.all(entries.map(async ([name, packed]) => [name, await unpack(packed)]));
  return (group, m) => {
    const row = { index: models[m] };
    for (const [name, values] of columns) row[name] = values[group * models.length + m];
    row.rival = grouping.rivals[row.rival];
    row.verdict = VERDICTS[row.verdict];
    return row;
  };
});

export async function groupRanking(grouping, group) {
  const read = await rankingReader(grouping);
  const rows = models.map((_, m) => read(group, m));
  return rows.filter((row) => !isMissing(row.rank)).sort((a, b) => a.rank - b.rank);
}

/** Return the ranked `rows`, which are null if the page lacks the scores, and the `grouping` that held them, if any. */
export async function ranking(similarity, selection) {
  const grouping = similarity.groupings[groupings.indexOf(selection.column)];
  const group = grouping?.groups.indexOf(selection.title) ?? -1;
  if (group >= 0) return { rows: await groupRanking(grouping, group), grouping };
  return { rows: similarity.pairs && (await rankSelection(similarity, selection.tumors)) };
}
