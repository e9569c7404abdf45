// The panel on one sample: the answer first, then the reasons and its best matches, and last its annotation.

import { content, isMissing } from "./arrays.js";
import { calledLabels } from "./calls.js";
import {
  aboutModels,
  annotationColumns,
  byScore,
  described,
  GROUP,
  glossary,
  groupLink,
  ifJudged,
  interval,
  link,
  NO_SIMILARITY,
  nameColumns,
  RANK,
  SIMILARITY,
  similarityMenu,
  VERDICT,
} from "./columns.js";
import { controls, element, note, percent, summary } from "./dom.js";
import { rankingControls, rankingTable } from "./rank_panel.js";
import { rankedGroups, ranking } from "./rankings.js";
import {
  annotations,
  describe,
  describing,
  groupings,
  groupTitle,
  isOwn,
  isTumor,
  kinds,
  names,
  nearestOf,
  nearestTumors,
  otherNames,
  placementOf,
  shownName,
  textOf,
} from "./samples.js";
import { update } from "./state.js";
import { table } from "./table.js";
import { sharedEvents, sharedGenes } from "./reasons.js";

const heading = (text) => element("h3", {}, text);

function callSummary(sample, { column, callOf }) {
  const { call, confidence, annotated, differs, unmatched, onOffer } = callOf(sample);
  if (!call) return null;
  const title = column.levels.includes(call) ? groupTitle(column, column.levels.indexOf(call)) : call;
  if (unmatched) return summary("poor", `No ${column.name} fits: ${title} is only the least bad call.`);
  const sure = isMissing(confidence) ? "" : `, with ${percent(confidence)} confidence`;
  const though = differs ? `, though annotated as ${annotated}${onOffer ? "" : ", which no tumor here has"}` : "";
  return summary(differs && onOffer ? "fair" : "", `Its ${column.name} is called as ${title}${sure}${though}.`);
}

const callSummaries = (sample) => calledLabels.map((calls) => callSummary(sample, calls));

function matchTable(name, title, matches) {
  const about = title === "model" ? aboutModels : describing;
  const columns = [{ name: "rank", digits: 0 }, ...nameColumns(title, about), SIMILARITY, ...annotationColumns(about)];
  const rows = described(matches, title);
  const body = rows.length
    ? table({ id: `${title}s`, name: `${title}s nearest to ${name}`, columns, rows, short: true })
    : note("It has no such score.");
  return [heading(`Nearest ${title}s`), body];
}

/** Say how well a model stands in for some tumors. */
function standing(row, tumors) {
  const rank = ` rank ${row.rank} ${interval(row)}`.trimEnd();
  const words = { good: "A good stand-in for ", fair: "A fair stand-in for ", poor: "No stand-in for " };
  return summary(row.verdict ?? "unknown", words[row.verdict] ?? "No verdict for ", tumors, `:${rank}.`);
}

async function modelSections(view) {
  const { sample, selection } = view;
  const similarity = content.similarities[view.similarity];
  const groups = (await rankedGroups(similarity)).map((group) => ({ ...group, ...group.rowOf(sample) }));
  const rows = groups.filter((row) => !isMissing(row.rank)).sort((a, b) => b.similarity - a.similarity);
  const closest = rows.find((row) => row.column === groups[0].column);
  const selected =
    selection?.tumors.length && (await ranking(similarity, selection)).rows?.find((row) => row.index === sample);
  const isClosest = selected && closest?.column === selection.column && closest?.level === selection.level;
  const candidates = [selected && selection, closest, ...rows].filter(Boolean);
  const columns = [GROUP, ...RANK, ...ifJudged(similarity, VERDICT), SIMILARITY];
  return [
    selected &&
      standing(
        selected,
        selection.column
          ? groupLink(selection.column, selection.level)
          : link(selection.title, () => update({ tab: "rank" })),
      ),
    closest &&
      !isClosest &&
      standing(closest, [
        groupLink(closest.column, closest.level),
        `, the ${closest.column.name} that it resembles most`,
      ]),
    similarity.refusal && note(similarity.refusal),
    ...callSummaries(sample),
    glossary(similarity),
    await sharedGenes(sample, candidates),
    sharedEvents(
      sample,
      candidates.find(({ column }) => groupings.includes(column)),
    ),
    heading("Its rank for each group of tumors"),
    table({ id: "served", name: byScore(`groups for ${shownName(sample)}`, similarity), columns, rows, short: true }),
    ...matchTable(byScore(shownName(sample), similarity), "tumor", await nearestTumors(sample, view.similarity)),
  ];
}

async function ownSections({ sample }) {
  const { correction, remoteness, coverage, remote } = placementOf(sample);
  const placed = `Corrected as ${correction}, from ${percent(coverage)} of the reference's genes. Its remoteness is ${remoteness.toFixed(1)}`;
  const nearModels = content.query.models ? await nearestOf(content.query.models, sample - isTumor.length) : [];
  return [
    remote &&
      summary(
        "poor",
        `${placed}: it lies far from all that the reference has seen. Do not rely on its place, calls or matches.`,
      ),
    ...callSummaries(sample),
    !remote && note(`${placed}; the reference's own samples have about 1.`),
    ...matchTable(names[sample], "tumor", await nearestTumors(sample)),
    ...matchTable(names[sample], "model", nearModels),
  ];
}

async function sections(view) {
  const { sample } = view;
  if (isOwn(sample)) return ownSections(view);
  if (!content.similarities.length) return [...callSummaries(sample), note(NO_SIMILARITY)];
  if (!isTumor[sample]) return modelSections(view);
  const ranked = await rankingTable({ title: names[sample], tumors: [sample] }, view, { id: "models", short: true });
  return [...callSummaries(sample), ...ranked];
}

function facts(sample) {
  const said = calledLabels.flatMap(({ columns }) => columns);
  const known = annotations.filter((column) => textOf(column, sample) && !said.includes(column.name));
  const fact = (column) =>
    element("div", {}, element("dt", {}, column.name), element("dd", {}, textOf(column, sample)));
  return [heading("Annotation"), element("dl", {}, known.map(fact))];
}

export async function samplePanel(view) {
  const { sample } = view;
  if (sample === null) return [note("Click a point on the map or a name in a table, or search for a sample.")];
  const title = element(
    "h2",
    {},
    shownName(sample),
    element(
      "span",
      { className: "note" },
      otherNames(sample).map((name) => ` ${name}`),
    ),
  );
  const menus = isTumor[sample] ? rankingControls(view) : !isOwn(sample) && similarityMenu(view.similarity);
  return [
    controls(title, menus),
    note(describe(sample, [kinds, ...describing])),
    ...(await sections(view)),
    ...facts(sample),
  ];
}
