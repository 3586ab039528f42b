// The pictures of handwritten answers that this page has fetched, and which of them a person has had in view.

import { asRefusal, request } from "../api.js";

/** A browser has few connections, and a save must not wait behind pictures that nobody needs yet. */
const FETCHED_AHEAD_AT_ONCE = 2;
const MILLISECONDS_TO_WAIT = 1500;

/** @typedef {{state: "loading" | "loaded" | "missing" | "failed", image: HTMLImageElement, ended: Promise<void>}} Crop */

/** @type {Map<number, Crop>} By copy. */
const crops = new Map();
/** @type {Set<number>} */
export const seen = new Set();
/** @type {number[]} */
let ahead = [];
let fetchers = 0;

export const examPath = () => location.hash.slice(1).split("/").slice(0, 3).join("/");

/**
 * Fetch a crop, unless it is there already or on its way.
 * @param {number} copy
 */
export function cropOf(copy) {
  const known = crops.get(copy);
  if (known && known.state !== "failed") return known;
  const image = new Image();
  async function load() {
    try {
      image.src = URL.createObjectURL(await (await request("GET", `${examPath()}/scans/${copy}/crop`)).blob());
      await image.decode();
      crop.state = "loaded";
    } catch (error) {
      crop.state = image.src || asRefusal(error).code === "not_found" ? "missing" : "failed";
    }
  }
  /** @type {Crop} */
  const crop = { state: "loading", image, ended: load() };
  crops.set(copy, crop);
  return crop;
}

/** @param {number} copy */
export const knownCrop = (copy) => crops.get(copy);

/**
 * Wait a moment for these answers' crops, so that a screen appears whole. A slow one follows when it comes.
 * @param {(Shown | null)[]} answers
 */
export async function fetchCrops(answers) {
  const wanted = answers.flatMap((answer) => (answer?.handwriting ? [cropOf(answer.handwriting.copy).ended] : []));
  await Promise.race([Promise.all(wanted), new Promise((resolve) => setTimeout(resolve, MILLISECONDS_TO_WAIT))]);
}

/** @param {number[]} copies The likeliest first. */
export function fetchAhead(copies) {
  ahead = [...copies];
  async function work() {
    fetchers++;
    while (ahead.length) await cropOf(/** @type {number} */ (ahead.shift())).ended;
    fetchers--;
  }
  while (ahead.length && fetchers < FETCHED_AHEAD_AT_ONCE) work();
}

/**
 * True for handwriting that has not yet been in view, loaded, on this page. Nothing may give it a mark.
 * @param {Pick<Shown, "handwriting">} answer
 */
export const isUnseen = ({ handwriting }) => Boolean(handwriting && !seen.has(handwriting.copy));

addEventListener("hashchange", () => {
  for (const { image } of crops.values()) URL.revokeObjectURL(image.src);
  crops.clear();
  seen.clear();
  ahead = [];
});
