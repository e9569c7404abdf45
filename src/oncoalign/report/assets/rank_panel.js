// The panel that ranks the models for the selected tumors.

import { content } from "./arrays.js";
import {
  aboutModels,
  annotationColumns,
  byScore,
  DISTANCE,
  described,
  glossary,
  ifJudged,
  link,
  NO_SIMILARITY,
  nameColumns,
  RANK,
  SIMILARITY,
  sampleLink,
  similarityMenu,
  VERDICT,
} from "./columns.js";
import { button, controls, counted, element, menu, note, summary } from "./dom.js";
import { commonEvents, events } from "./events.js";
import { ranking } from "./rankings.js";
import { allowedBy, restrictions } from "./restrictions.js";
import {
  annotations,
  groupings,
  groupTitle,
  kinds,
  labels,
  labelsAmong,
  selectionTitle,
  tumorsByLevel,
} from "./samples.js";
import { selectGroup, update } from "./state.js";
import { exportTable, table } from "./table.js";

function carriesColumn(common) {
  const isMeasured = (model) => common.some((name) => !Number.isNaN(events.get(name)(model)));
  return {
    name: "carries",
    className: "wraps list",
    help: "Those of the tumors' common driver events that the model has. A gene alone stands for its mutation.",
    text: ({ carries, index }) => carries.replaceAll(" mutated", "") || (isMeasured(index) ? "none" : "not measured"),
  };
}

/** Say in one sentence whether any model will do. Verdicts never improve down a ranking. */
export function rankingSummary(rows, similarity, restricted) {
  const [best] = rows;
  const name = [sampleLink(best.index), best.rank > 1 ? `, at rank ${best.rank}.` : "."];
  const none = restricted ? `None of these ${counted(rows.length, "model")}` : "No model";
  if (!best.verdict)
    return summary("unknown", "The best ranked is ", name, ` ${similarity.refusal ?? "There is no verdict."}`);
  if (best.verdict === "fair") return summary("fair", `${none} is good. The best ranked fair one is `, name);
  if (best.verdict === "poor")
    return summary(
      "poor",
      `${none} is a stand-in, not even the first. If the tumors are a mixed group, try a narrower one.`,
    );
  const good = rows.filter((row) => row.verdict === "good").length;
  const count = `${counted(good, "model")} of ${restricted ? "these " : ""}${rows.length.toLocaleString("en")}`;
  return summary(
    "good",
    `${count} ${good === 1 ? "is a good stand-in" : "are good stand-ins"}. The best ranked is `,
    name,
  );
}

/** Offer to keep only the models with some annotation or driver event, and list what was chosen. */
function restrictionControls(only) {
  const set = (chosen) => update({ only: chosen.map(({ title }) => title) });
  const left = restrictions.filter((entry) => !only.includes(entry));
  const offered = [...Map.groupBy(left, ({ heading }) => heading)];
  const option = (entry) => new Option(`${entry.text} (${entry.size})`, restrictions.indexOf(entry));
  const groups = offered.map(([label, entries]) => element("optgroup", { label }, entries.map(option)));
  const onchange = (event) => set([...only, restrictions[event.target.value]]);
  const choice = element("select", { id: "only", onchange }, new Option(only.length ? "and…" : "all", ""), groups);
  const chip = (entry) =>
    button(`${entry.title} ×`, () => set(only.filter((other) => other !== entry)), {
      className: "chip",
      title: "Remove",
    });
  return restrictions.length ? [element("label", {}, "Models", choice), only.map(chip)] : [];
}

/** Set each model's rank by the other score beside it, and how far the two differ. */
async function otherRanks(rows, similarity, selection) {
  const other = content.similarities.find((each) => each !== similarity);
  if (!other) return [rows, []];
  const ranks = new Map((await ranking(other, selection)).rows?.map((row) => [row.index, row.rank]));
  const name = `${other.title} rank`;
  const help = `The ${name}, less this one. Above 0, the ${other.title} score likes the model less.`;
  const text = ({ difference }) => (difference > 0 ? `+${difference}` : String(difference));
  return [
    rows.map((row) => ({ ...row, [name]: ranks.get(row.index), difference: ranks.get(row.index) - row.rank })),
    [
      { name, digits: 0 },
      { name: "difference", title: "diff.", digits: 0, help, text },
    ],
  ];
}

export async function rankingTable(selection, view, { id = "rank", short = false } = {}) {
  const similarity = content.similarities[view.similarity];
  const { rows: all, grouping } = await ranking(similarity, selection);
  if (!all) return [note("This cohort is too large for the page to hold every score. Use oa.get.rank_models.")];
  if (!all.length) return [note(`These tumors have no ${similarity.title} score.`)];
  const allowed = allowedBy(view.only);
  const common = commonEvents(selection).map(([name]) => name);
  const carried = (model) => common.filter((name) => events.get(name)(model) === 1).join(", ");
  const kept = all.filter((row) => allowed(row.index)).map((row) => ({ ...row, carries: carried(row.index) }));
  const [rows, compared] = await otherRanks(kept, similarity, selection);
  if (!rows.length) return [summary("unknown", "No ranked model meets all these conditions. Remove one.")];
  const extra = (grouping?.parts ?? []).map((name) => ({ name, digits: 2, help: "The mean correlation in it." }));
  if (grouping?.rivals.length) {
    const help = "The similarity, less that to the rival: the other group that it resembles most.";
    extra.push({ name: "specificity", digits: 2, help }, { name: "rival" });
  }
  const columns = [
    ...[...RANK, ...nameColumns("model", aboutModels), ...ifJudged(similarity, VERDICT), ...compared],
    ...[
      ...annotationColumns(aboutModels),
      ...(common.length ? [carriesColumn(common)] : []),
      SIMILARITY,
      ...ifJudged(similarity, DISTANCE),
      ...extra,
    ],
  ];
  const name = byScore(
    ["models", ...view.only.map(({ text }) => text), "for", selectionTitle(selection)].join(" "),
    similarity,
  );
  const error = grouping ? 0 : (similarity.pairs.remainder?.step ?? 0) / 2;
  return [
    rankingSummary(rows, similarity, view.only.length > 0),
    glossary(similarity),
    table({ id, name, columns, rows: described(rows, "model"), short }),
    view.only.length > 0 && note(`Ranks and verdicts are those among all ${counted(all.length, "model")}.`),
    error > 1e-4 && note(`Ranked in this page, from scores that are rounded by ${error.toPrecision(2)} at most.`),
  ];
}

/** Offer every group that was ranked beforehand. */
function groupMenu(selection) {
  const groups = groupings.flatMap((column) =>
    column.levels.map((_, level) => [column, level]).filter(([, level]) => tumorsByLevel(column).has(level)),
  );
  const title = (column, level) => (column === kinds ? "" : `${column.name}: `) + groupTitle(column, level);
  const titles = groups.map((group) => title(...group));
  let chosen = groups.findIndex(([column, level]) => column === selection?.column && level === selection.level);
  if (chosen < 0)
    chosen =
      titles.push(
        selection?.column ? title(selection.column, selection.level) : (selection?.title ?? "choose a group"),
      ) - 1;
  return menu("group", "Tumors", titles, chosen, (i) => groups[i] && selectGroup(...groups[i]));
}

function exportSamples(selection) {
  const rows = described(
    selection.samples.map((index) => ({ index })),
    "sample",
    annotations,
  );
  exportTable(
    `samples in ${selectionTitle(selection)}`,
    [...nameColumns("sample"), ...annotationColumns(annotations)],
    rows,
  );
}

export const rankingControls = (view) => [restrictionControls(view.only), similarityMenu(view.similarity)].flat();

export async function rankPanel(view) {
  const { selection } = view;
  const menus = controls(groupMenu(selection), rankingControls(view));
  if (!selection) return [menus, note("Choose a group, click one in the legend, or draw around tumors on the map.")];
  const within = selection.column === labels ? "" : labelsAmong(selection.tumors);
  const others = counted(selection.samples.length - selection.tumors.length, "other sample");
  const size = note(
    `${counted(selection.tumors.length, "tumor")}${within && ` (${within})`} and ${others} selected. `,
    link("Export samples", () => exportSamples(selection)),
  );
  if (!content.similarities.length) return [menus, size, note(NO_SIMILARITY)];
  if (!selection.tumors.length) return [menus, size, note("Select some tumors to rank the models for them.")];
  return [menus, size, ...(await rankingTable(selection, view))];
}
