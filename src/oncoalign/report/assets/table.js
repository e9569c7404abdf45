// A table that sorts, filters and exports, and keeps its sorting and filter in the address.
// A column has a `name`, which is its key in each row and its heading in the export. It may have a `title`, a `help`, a
// number of `digits`, a `text` function that gives what is shown, a `cell` function that draws it, an `order` function
// to sort by, a `className`, and the flags `exportOnly` and `filtered`.

import { isMissing, remembered } from "./arrays.js";
import { button, controls, counted, element, fileName, oneTabStop } from "./dom.js";
import { otherNames } from "./samples.js";
import { address, adjust } from "./state.js";
import { phrases, simplified } from "./text.js";

const [MANY_ROWS, FEW_ROWS] = [50, 10];
/** How far each table was unfolded and scrolled, for when the reader returns to it. */
const positions = new Map();

function csvField(value) {
  if (isMissing(value)) return "";
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(7)));
  // A spreadsheet runs a cell with such a start as a formula.
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

export function exportTable(name, columns, rows) {
  const names = columns.map((column) => column.name);
  const lines = [names, ...rows.map((row) => names.map((key) => row[key]))];
  const text = lines.map((line) => `${line.map(csvField).join(",")}\r\n`).join("");
  // The byte order mark tells spreadsheets that this is UTF-8.
  const href = URL.createObjectURL(new Blob(["\uFEFF", text], { type: "text/csv" }));
  element("a", { href, download: `${fileName(name)}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const classesOf = ({ digits, className = "" }) => (digits === undefined ? className : `number ${className}`);

function shownText(column, row) {
  const value = row[column.name];
  if (isMissing(value)) return "";
  return column.text?.(row) ?? (column.digits === undefined ? String(value) : value.toFixed(column.digits));
}

function tableCell(column, row) {
  const text = shownText(column, row);
  return element("td", { className: classesOf(column), title: text }, text && column.cell ? column.cell(row) : text);
}

/** Sort by what a column shows, with missing values last. */
function sortedBy(rows, column, direction) {
  const key = column.order ?? ((row) => (column.digits === undefined ? shownText(column, row) : row[column.name]));
  const { compare } = new Intl.Collator("en", { numeric: true });
  const [missing, known] = [true, false].map((wanted) => rows.filter((row) => isMissing(row[column.name]) === wanted));
  const ordered = known.sort(
    (a, b) => direction * (typeof key(a) === "string" ? compare(key(a), key(b)) : key(a) - key(b)),
  );
  return [...ordered, ...missing];
}

/** Make a filter that wants each phrase in some `filtered` column, or as the whole of a sample's accession number. */
function rowFilter(columns, rows) {
  const searched = columns.filter((column) => column.filtered);
  const cellsOf = remembered((row) => searched.map((column) => simplified(shownText(column, row))));
  const accessionsOf = remembered((row) => otherNames(row.index).map(simplified));
  const has = (row, phrase) => cellsOf(row).some((text) => text.includes(phrase)) || accessionsOf(row).includes(phrase);
  return (text) => {
    const wanted = phrases(text, (phrase) => rows.some((row) => has(row, phrase)));
    return rows.filter((row) => wanted.every((phrase) => has(row, phrase)));
  };
}

/** `id` is the table's key in the address, and `name` that of its export. A `short` one shares its panel. */
export function table({ id, name, columns, rows, short = false }) {
  const visible = columns.filter((column) => !column.exportOnly);
  const [filterKey, sortKey, filtered] = [`${id}.filter`, `${id}.sort`, rowFilter(visible, rows)];
  const isShort = short || getComputedStyle(document.body).getPropertyValue("--stacked");
  if (!positions.has(name)) positions.set(name, { limit: isShort ? FEW_ROWS : MANY_ROWS, top: 0 });
  const position = positions.get(name);
  let kept = rows;

  function draw() {
    kept = filtered(filter.value);
    for (const [i, column] of visible.entries()) {
      const direction = { [`+${column.name}`]: 1, [`-${column.name}`]: -1 }[address.get(sortKey)];
      headings[i].ariaSort = { 1: "ascending", "-1": "descending" }[direction] ?? null;
      if (direction) kept = sortedBy(kept, column, direction);
    }
    const line = (row) =>
      element(
        "tr",
        {},
        visible.map((column) => tableCell(column, row)),
      );
    body.replaceChildren(...kept.slice(0, position.limit).map(line));
    count.textContent =
      (kept.length < rows.length ? `${kept.length.toLocaleString("en")} of ` : "") + counted(rows.length, "row");
    more.hidden = kept.length <= position.limit;
  }

  function set(key, value) {
    adjust({ [key]: value });
    draw();
    scroller.scrollTop = 0;
  }

  const headings = visible.map((column, i) => {
    const sort = () => set(sortKey, (headings[i].ariaSort === "ascending" ? "-" : "+") + column.name);
    return element(
      "th",
      { className: classesOf(column) },
      button(column.title ?? column.name, sort, { title: column.help ?? "" }),
    );
  });
  const filter = element("input", {
    type: "search",
    placeholder: "Filter rows",
    ariaLabel: "Filter",
    id: `${id}-filter`,
  });
  Object.assign(filter, { value: address.get(filterKey) ?? "", oninput: () => set(filterKey, filter.value) });
  const [body, count] = [element("tbody"), element("span", { className: "note" })];
  const more = button("Show more", () => {
    position.limit *= 4;
    draw();
  });
  const grid = element("table", {}, element("thead", {}, oneTabStop(element("tr", {}, headings))), body);
  const remember = () => {
    if (scroller.isConnected) position.top = scroller.scrollTop;
  };
  const scroller = element("div", { className: "scroller", tabIndex: -1 }, grid, more);
  for (const type of ["scroll", "click"]) scroller.addEventListener(type, remember, { capture: true });
  draw();
  requestAnimationFrame(() => (scroller.scrollTop = position.top));
  const save = button("Export CSV", () => exportTable(name, columns, kept));
  return element("div", { className: short ? "table short" : "table" }, controls(filter, count, save), scroller);
}
