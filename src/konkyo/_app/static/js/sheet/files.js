// Telling a teacher's files apart: answers, a table of right answers or a rubric, and a roster. They come in any order.

import { api, asRefusal, signed } from "../api.js";
import { t } from "../language.js";
import { isScan, sendScans } from "../paper/scans.js";
import { hasKeyTable, takeKeyTable, waitingTable } from "../rubric/table.js";
import { sendRoster } from "../students/changes.js";
import { addFile } from "../students/papers.js";
import { kindOf } from "./upload.js";

/** @type {{roster?: File, rubric?: File, scans: File[]}} What this tab holds until there is an exam to give it to. */
const waiting = { scans: [] };
let tableSaid = "";

/** What a drop zone says where it takes files of every kind. */
export const dropWords = () => [
  t("Drop the answers here, with your table of right answers and a roster if you have them"),
  t(
    "Together or one by one, in any order. Excel, CSV, the download from a form or an LMS, or scans and photographs of paper.",
  ),
];

export const waitingScans = () => waiting.scans;

/** A sentence for each file that awaits its exam. */
export const waitingFiles = () =>
  [
    hasKeyTable() && (tableSaid || t("The table of right answers has been read.")),
    waiting.rubric && t("{name} is the rubric.", waiting.rubric),
    waiting.roster && t("{name} is the roster.", waiting.roster),
  ].filter((said) => typeof said === "string");

/** @param {File} file A JSON file may be a rubric or a sheet, and only a rubric begins with its version or questions. */
const isRubricFile = async (file) =>
  /\.ya?ml$/i.test(file.name) ||
  (/\.json$/i.test(file.name) &&
    /^\s*\{\s*("version"\s*:\s*\d+\s*,\s*)?"questions"\s*:\s*\{/.test(await file.slice(0, 200).text()));

/**
 * Keep the table, the rubric, the roster and the scans among some files, and give back the others, which are answers.
 * @param {File[]} files
 * @param {string[]} refusals Gains a message for each file that is refused.
 */
export async function sortFiles(files, refusals) {
  /** @type {[File[], Set<string>]} */
  const [sheets, seen] = [[], new Set()];
  /** @param {string} kind @param {File} file */
  function requireFirst(kind, file) {
    if (seen.has(kind)) throw new Error(t("{name} is a second file of its kind, and was left out.", file));
    seen.add(kind);
  }
  waiting.scans.push(...files.filter(isScan));
  for (const file of files.filter((one) => !isScan(one))) {
    try {
      if (await isRubricFile(file)) {
        requireFirst("rubric", file);
        waiting.rubric = file;
        continue;
      }
      const kind = await kindOf(file);
      if (kind === "answers") sheets.push(file);
      else requireFirst(kind, file);
      if (kind === "roster") waiting.roster = file;
      if (kind === "rubric") tableSaid = (await takeKeyTable(file)) ?? "";
    } catch (error) {
      refusals.push(asRefusal(error).message);
    }
  }
  return sheets;
}

/**
 * Give an exam the files that wait, and say which of its pages needs the teacher next.
 * @param {Exam} exam
 * @param {string[]} refusals
 */
export async function handOver(exam, refusals) {
  const { roster, rubric } = waiting;
  waiting.roster = waiting.rubric = undefined;
  /** @param {unknown} error */
  const refuse = (error) => refusals.push(asRefusal(error).message);
  if (roster) await sendRoster(exam, roster).catch(refuse);
  if (rubric)
    await api("PUT", signed(`/exams/${exam.id}/rubric?${new URLSearchParams({ file: rubric.name })}`), rubric).catch(
      refuse,
    );
  await sendScans(exam, waiting.scans.splice(0), refusals);
  const isRead = !(exam.preview.problem ?? exam.preview.doubt);
  const hasTable = hasKeyTable();
  // It was dropped on this exam, and so is meant for it even once marking has started.
  if (hasTable && exam.paper) waitingTable(exam, true);
  return `#/exams/${exam.id}${isRead && hasTable ? "/rubric" : ""}`;
}

/** @type {Map<string, File[]>} By exam, the sheets of further classes, which it can take only once it has started. */
const furtherSheets = new Map();

/**
 * Keep further classes' sheets for an exam, and give a sentence for each.
 * @param {{id: string}} exam
 * @param {File[]} files
 */
export function keepSheets({ id }, files) {
  if (files.length) furtherSheets.set(id, [...(furtherSheets.get(id) ?? []), ...files]);
  return files.map((file) => t("{name} will be added when marking starts.", file));
}

/** @param {{id: string}} exam */
export const hasKeptSheets = ({ id }) => furtherSheets.has(id);

/**
 * Add the sheets that were kept, and resolve to whether there were any. One that needs a decision shows its preview.
 * @param {Exam} exam
 */
export async function addKeptSheets(exam) {
  const [path, files] = [`/exams/${exam.id}`, furtherSheets.get(exam.id) ?? []];
  furtherSheets.delete(exam.id);
  for (const file of files)
    await api("POST", signed(`${path}/sources?${new URLSearchParams({ file: file.name })}`), file).catch(async () =>
      addFile(exam, (await api("GET", `${path}/students`)).students, file),
    );
  return files.length > 0;
}

// A reload would forget them, and their students would pass for absent.
addEventListener("beforeunload", (event) => furtherSheets.size > 0 && event.preventDefault());
