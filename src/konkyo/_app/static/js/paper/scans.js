// Sending scans, and a person's word on them. Here too are the shapes of the Paper page's replies.

import { api, asRefusal } from "../api.js";
import { agrees, h } from "../dom.js";
import { t } from "../language.js";
import { sendSigned } from "../students/changes.js";

/**
 * @typedef {{role: "answer" | "name" | "number", question: string, page: number, left: number, top: number,
 *   width: number, height: number}} Box
 * @typedef {{key: string, file: string, page: number, fate: string, label: Reason, sheet: number | null,
 *   picture: string, student: number, note: Reason | null, twin: string, marks: number, is_decided: boolean}} PilePage
 * @typedef {{student: number, id: string, name: string, pages: string[], sheets: number[], missing: number[],
 *   listed: boolean, unconfirmed: boolean, checked: boolean, is_loose: boolean, read: string, candidates: number[],
 *   doubt: Reason | null}} Paper
 * @typedef {{name: string, pages: number, is_blank: boolean, in_use: boolean, fault: Reason | null}} PaperFile
 * @typedef {{standing: PaperStanding, files: PaperFile[], blank_pages: number, boxes: Box[], is_ready: boolean,
 *   version: number, has_recogniser: boolean, backs: string | null, pages: PilePage[], papers: Paper[],
 *   notes: Reason[], failure: Reason | null}} PaperView
 * @typedef {{pages: string[], student?: number, name?: string, use_as?: number, skip?: boolean}} Word
 * @typedef {PageContext & {view: PaperView, path: string, show(view: PaperView | null): void,
 *   onChange(draw: (view: PaperView) => void): void}} Step What page.js gives each step.
 */

export const SCAN_TYPES = ".pdf,.jpg,.jpeg,.png,.tif,.tiff,.heic,.heif,.webp,.bmp";
const BLANK_NAME = /blank|model|template|白紙|模範|原本|解答例|^[解答案]+用紙\.\w+$/i;
const MOST_PAGES_OF_A_BLANK = 4;

/** @param {File} file */
export const isScan = ({ name }) => SCAN_TYPES.split(",").some((suffix) => name.toLowerCase().endsWith(suffix));

/**
 * Send a change. If it takes a person's marks out of the count, ask first.
 * @param {(agreed: boolean) => Promise<PaperView | null>} send
 */
async function withConsent(send) {
  try {
    return await send(false);
  } catch (error) {
    const { code, message } = asRefusal(error);
    if (code !== "marks_affected") throw error;
    return (await agrees(t("This page has been marked"), h("p", message), t("Go on §paper"))) ? send(true) : null;
  }
}

/** @param {string} path @param {Word[]} decisions */
export const decide = (path, decisions) =>
  withConsent((agreed) =>
    sendSigned((signature) => api("POST", `${path}/decisions?agreed=${agreed}`, { decisions, ...signature })),
  );

/** @param {string} path @param {File} file @param {string} replaces */
export const sendScan = (path, file, replaces = "") =>
  withConsent((agreed) =>
    api("POST", `${path}/files?${new URLSearchParams({ file: file.name, replaces, agreed: String(agreed) })}`, file),
  );

/**
 * Add files to the pile, in the order of their names. One that is plainly called the blank is taken for it.
 * @param {{id: string}} exam
 * @param {File[]} files
 * @param {string[]} refusals Gains a message for each file that is refused.
 */
export async function sendScans({ id }, files, refusals) {
  const path = `/exams/${id}/paper`;
  /** @type {PaperView | null} */
  let view = null;
  for (const file of files.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))) {
    try {
      view = await sendScan(path, file);
    } catch (error) {
      const { code, message } = asRefusal(error);
      refusals.push(code === "too_large" ? `${file.name}: ${message}` : message);
    }
  }
  const named = view?.blank_pages ? [] : (view?.files.filter(({ name }) => BLANK_NAME.test(name)) ?? []);
  if (named.length === 1 && named[0].pages <= MOST_PAGES_OF_A_BLANK)
    await api("PUT", `${path}/blank`, { files: [named[0].name] }).catch((error) => refusals.push(error.message));
}

/** @param {PaperStanding} standing */
export const readingBar = ({ is_busy: isBusy, read, pages }) =>
  isBusy &&
  pages > 0 &&
  h(
    ".reading",
    { role: "status" },
    h("progress", { max: pages, value: read, "aria-label": t("Reading pages") }),
    read < pages ? t("{read} of {pages} pages read", { read, pages }) : t("Sorting the pages into papers…"),
  );
