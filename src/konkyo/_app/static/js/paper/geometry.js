// Changing boxes. Each function gives new ones, so that an earlier list can be kept for undoing.

/** @import {Box} from "./scans.js" */

export const SMALLEST = 0.008;

/** @type {(value: number, least: number, most: number) => number} */
const within = (value, least, most) => Math.min(Math.max(value, least), most);
/** @param {number} share */
const rounded = (share) => Number(share.toFixed(4));

/** @type {(box: Box, left: number, top: number, right: number, bottom: number) => Box} */
export const between = (box, left, top, right, bottom) => ({
  ...box,
  left: rounded(left),
  top: rounded(top),
  width: rounded(right - left),
  height: rounded(bottom - top),
});

/**
 * Move some of a box's edges, each named by its letter among "nsew", or with none the whole box. It stays on the page.
 * @param {Box} box @param {string} edges @param {number} x @param {number} y
 */
export function dragged(box, edges, x, y) {
  let [left, top, right, bottom] = [box.left, box.top, box.left + box.width, box.top + box.height];
  if (!edges) {
    const [across, down] = [within(x, -left, 1 - right), within(y, -top, 1 - bottom)];
    return between(box, left + across, top + down, right + across, bottom + down);
  }
  if (edges.includes("w")) left = within(left + x, 0, right - SMALLEST);
  if (edges.includes("e")) right = within(right + x, left + SMALLEST, 1);
  if (edges.includes("n")) top = within(top + y, 0, bottom - SMALLEST);
  if (edges.includes("s")) bottom = within(bottom + y, top + SMALLEST, 1);
  return between(box, left, top, right, bottom);
}

/** The box between two corners. @param {number} page @param {number[]} from @param {number[]} to */
export function drawn(page, from, to) {
  const [across, down] = [0, 1].map((axis) =>
    [from[axis], to[axis]].map((at) => within(at, 0, 1)).sort((a, b) => a - b),
  );
  const box = { role: /** @type {const} */ ("answer"), question: "", page, left: 0, top: 0, width: 0, height: 0 };
  return between(box, across[0], down[0], across[1], down[1]);
}

/** The first, grown to hold them all. @param {Box[]} boxes */
export const joined = (boxes) =>
  between(
    { ...boxes[0], question: boxes.find(({ question }) => question)?.question ?? "" },
    Math.min(...boxes.map(({ left }) => left)),
    Math.min(...boxes.map(({ top }) => top)),
    Math.max(...boxes.map(({ left, width }) => left + width)),
    Math.max(...boxes.map(({ top, height }) => top + height)),
  );

/** A sheet of vertical writing is read in columns, from the right. @param {Box[]} boxes */
const isVertical = (boxes) => 2 * boxes.filter(({ width, height }) => height > 1.5 * width).length > boxes.length;

/**
 * Two halves in reading order. The first keeps the name.
 * @param {Box} box @param {boolean} isSideBySide @param {Box[]} all
 */
export function split(box, isSideBySide, all) {
  const [x, y] = [box.width / 2, box.height / 2];
  if ((isSideBySide ? x : y) < SMALLEST) return [box];
  const halves = isSideBySide
    ? [dragged(box, "e", -x, 0), dragged(box, "w", x, 0)]
    : [dragged(box, "s", 0, -y), dragged(box, "n", 0, y)];
  const [first, second] = isSideBySide && isVertical(all) ? halves.reverse() : halves;
  return [first, { ...second, question: "" }];
}

/** Put a new box in its place in the reading order. @param {Box[]} boxes @param {Box} box */
export function inserted(boxes, box) {
  const inColumns = isVertical(boxes);
  /** Where a box lies across the lines, how thick it is, and where it lies along its line. @param {Box} one */
  const place = ({ left, top, width, height }) =>
    inColumns ? [-left - width / 2, width, top] : [top + height / 2, height, left];
  const [line, thickness, along] = place(box);
  const onPage = boxes.filter(({ page }) => page === box.page);
  const neighbours = onPage
    .filter((one) => Math.abs(place(one)[0] - line) < Math.min(thickness, place(one)[1]) / 2)
    .sort((a, b) => Math.abs(place(a)[2] - along) - Math.abs(place(b)[2] - along));
  const index = neighbours.length
    ? boxes.indexOf(neighbours[0]) + Number(place(neighbours[0])[2] < along)
    : boxes.findLastIndex((one) => one.page < box.page || (one.page === box.page && place(one)[0] < line)) + 1;
  return boxes.toSpliced(index, 0, box);
}

/**
 * Give the answers' boxes these names in order, starting with one of them. An earlier box loses a name that is taken.
 * @param {Box[]} boxes @param {string[]} names @param {number} start
 */
export function namedInOrder(boxes, names, start = 0) {
  const left = [...names];
  return boxes.map((box, index) => {
    if (box.role !== "answer") return box;
    if (index >= start) return { ...box, question: left.shift() ?? "" };
    return names.includes(box.question) ? { ...box, question: "" } : box;
  });
}
