// The panel that gives the best model for each group of tumors.

import { content, remembered } from "./arrays.js";
import {
  annotationColumns,
  byScore,
  described,
  GROUP,
  glossary,
  ifJudged,
  NO_SIMILARITY,
  nameColumns,
  similarityMenu,
  VERDICT,
} from "./columns.js";
import { controls, note, summary } from "./dom.js";
import { groupRanking, rankedGroups } from "./rankings.js";
import { groupings, labels, labelsAmong, tumorsByLevel } from "./samples.js";
import { table } from "./table.js";

const about = labels ? [labels] : [];

const groupRows = remembered(async (similarity) => {
  const rows = (await rankedGroups(similarity)).map((group) => {
    const ranked = groupRanking(group);
    const count = (verdict) =>
      similarity.refusal ? undefined : ranked.filter((row) => row.verdict === verdict).length;
    const within = labelsAmong(tumorsByLevel(group.column).get(group.level));
    return {
      ...ranked[0],
      ...group,
      grouped_by: group.column.name,
      within,
      n_good: count("good"),
      n_fair: count("fair"),
    };
  });
  return described(rows, "model", about);
});

export async function overviewPanel(view) {
  const similarity = content.similarities[view.similarity];
  if (!similarity) return [note(NO_SIMILARITY)];
  const columns = [
    GROUP,
    { name: "grouped_by", exportOnly: true },
    ...(groupings.length > 1 ? [{ name: "within", exportOnly: true }] : []),
    { name: "n_tumors", title: "tumors", digits: 0, className: "wide" },
    ...nameColumns("model", about),
    ...annotationColumns(about, { title: `its ${labels?.name}` }),
    ...ifJudged(
      similarity,
      VERDICT,
      { name: "n_good", title: "good", help: "The number of good models.", digits: 0, className: "wide" },
      { name: "n_fair", title: "fair", help: "The number of fair models.", digits: 0, className: "wide" },
    ),
  ];
  const hint = note("The best model for each group of tumors. Click a group to rank all, or draw your own on the map.");
  return [
    controls(hint, similarityMenu(view.similarity)),
    similarity.refusal ? summary("unknown", similarity.refusal) : glossary(similarity, { intervals: false }),
    table({ id: "groups", name: byScore("best models", similarity), columns, rows: await groupRows(similarity) }),
  ];
}
