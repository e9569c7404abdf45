// Write names on the map: the open sample's, the user's samples' and the groups', each where it covers no other.

import { median, remembered } from "./arrays.js";
import { INK } from "./colors.js";
import { maps, pixelsOf } from "./places.js";
import { kinds, ownSamples, shownName, tumorsByLevel } from "./samples.js";

export const STAR_RADIUS = 9;
const [LETTER_WIDTH, LINE_HEIGHT] = [6.6, 16];
/** With more of the user's samples in view than this, they are named only after zooming in. */
const MOST_OWN_NAMES = 100;

/** plotly.js reads some HTML tags and entities in its labels. */
export const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** For each map, find the tumor in the middle of each group, the largest group first. */
const groupCentres = remembered((column) =>
  maps.map(({ at, has }) => {
    const groups = [...tumorsByLevel(column)].map(([level, members]) => [column.levels[level], members.filter(has)]);
    const named = groups.filter(([name, members]) => name && members.length).sort((a, b) => b[1].length - a[1].length);
    return named.map(([name, members]) => {
      const middle = [0, 1].map((axis) => median(members.map((sample) => at(sample)[axis])));
      const offset = (sample) => Math.hypot(...at(sample).map((value, axis) => value - middle[axis]));
      return { name, sample: members.reduce((a, b) => (offset(a) <= offset(b) ? a : b)) };
    });
  }),
);

const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

export function mapNames(view, size) {
  const pixel = pixelsOf(view, size);
  const inView = (sample) => pixel(sample).every((value, axis) => value >= 0 && value <= size[axis]);
  const around = (sample, radius) => ({
    x: pixel(sample)[0],
    y: pixel(sample)[1],
    width: 2 * radius,
    height: 2 * radius,
  });
  const stars = ownSamples.filter(inView);
  const taken = stars.map((sample) => around(sample, STAR_RADIUS));

  /** Try above, below and beside the sample, at each of the distances. */
  function place(name, sample, gaps, style) {
    if (!inView(sample)) return [];
    const [[x, y], width, height] = [pixel(sample), LETTER_WIDTH * name.length + 6, LINE_HEIGHT];
    const within = (value, half, axis) => Math.max(half, Math.min(size[axis] - half, value));
    const boxes = gaps.flatMap((gap) =>
      [
        [0, -1],
        [0, 1],
        [1, 0],
        [-1, 0],
      ].map(([across, down]) => ({
        x: within(x + across * (gap + width / 2), width / 2, 0),
        y: within(y + down * (gap + height / 2), height / 2, 1),
        width,
        height,
      })),
    );
    const box =
      boxes.find((each) => !taken.some((other) => overlap(each, other))) ?? (sample === view.sample && boxes[0]);
    if (!box) return [];
    taken.push(box);
    const [atX, atY] = maps[view.layout].at(sample);
    const look = { showarrow: false, borderpad: 0, bgcolor: "rgba(255,255,255,0.75)", font: { size: 11 }, ...style };
    return [
      {
        ...look,
        text: literal(name),
        x: atX,
        y: atY,
        ax: box.x - x,
        ay: box.y - y,
        ...(look.showarrow || { xshift: box.x - x, yshift: y - box.y }),
      },
    ];
  }

  const pointer = { showarrow: true, arrowhead: 0, arrowwidth: 1, arrowcolor: INK };
  const opened = view.sample === null ? [] : [view.sample];
  taken.push(...opened.map((sample) => around(sample, 14)));
  const loud = { ...pointer, standoff: 13, borderpad: 2, bgcolor: INK, font: { size: 12, color: "white" } };
  const groups = view.color.levels && view.color !== kinds ? groupCentres(view.color)[view.layout] : [];
  const own = stars.length > MOST_OWN_NAMES ? [] : stars.filter((sample) => sample !== view.sample);
  return [
    ...opened.flatMap((sample) => place(shownName(sample), sample, [26, 44], loud)),
    ...groups.flatMap(({ name, sample }) => place(name, sample, stars.length ? [8, 26, 44] : [8])),
    ...own.flatMap((sample) => place(shownName(sample), sample, [14, 32, 50], { ...pointer, standoff: 6 })),
  ].reverse();
}
