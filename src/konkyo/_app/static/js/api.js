// Talking to /v1.

import { h } from "./dom.js";
import { language, said, t } from "./language.js";

class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/**
 * Give what was caught a code, which is empty unless the server refused or could not be reached.
 * @param {unknown} error
 */
export const asRefusal = (error) =>
  error instanceof Refusal ? error : new Refusal("", error instanceof Error ? error.message : String(error));

/** The link that `konkyo serve` prints carries the token. Keep it, and take it out of the address bar. */
export function takeToken() {
  const [page, token] = location.hash.split("?token=");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", page);
}

/** @param {string} method @param {string} path @param {object} [content] */
export async function request(method, path, content) {
  const token = localStorage.getItem("token");
  /** @type {Record<string, string>} */
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const isFile = content instanceof Blob;
  if (content && !isFile) headers["content-type"] = "application/json";
  const body = isFile ? content : JSON.stringify(content);
  const response = await fetch(`/v1${path}`, { method, headers, body }).catch(() => {
    throw new Refusal("offline", t("Konkyo is not answering. Start it again, then try once more."));
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw error
    ? new Refusal(error.code, said(error))
    : new Refusal("failed", t("Something went wrong (HTTP {status}). Reload the page.", { status: response.status }));
}

/**
 * An object lists names such as 2 and 1 first and in order of size, so a rubric's criteria are told their own order.
 * @param {Exam} exam
 */
function restoreOrder(exam) {
  for (const [name, order] of Object.entries(exam.criteria_order)) {
    const question = exam.rubric.questions[name];
    question.criteria = new Proxy(question.criteria, { ownKeys: () => order });
  }
}

/** @param {Exam} exam */
function wordKeys(exam) {
  for (const [question, keys] of Object.entries(exam.right_answers))
    for (const [name, words] of Object.entries(keys)) {
      const { criteria, note } = exam.rubric.questions[question];
      Object.assign(criteria[name], { right_answer: words, note });
    }
}

/**
 * @template Reply
 * @param {"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Reply>}
 */
export async function api(method, path, body) {
  const response = await request(method, path, body);
  const reply = response.status === 204 ? null : await response.json();
  if (reply?.criteria_order) restoreOrder(reply);
  if (reply?.right_answers) wordKeys(reply);
  return reply;
}

/** @param {string} id @returns {Promise<Exam>} */
export const fetchExam = (id) => api("GET", `/exams/${encodeURIComponent(id)}`);

/** @param {string} examPath @param {number} id @returns {Promise<Answer>} */
export const fetchAnswer = (examPath, id) => api("GET", signed(`${examPath}/answers/${id}`));

/** @param {string} questionPath @returns {Promise<Progress>} */
export const fetchProgress = (questionPath) => api("GET", questionPath);

/** @param {Exam} exam @param {string} name @param {Record<string, boolean>} options */
export async function download(exam, name, options = {}) {
  const query = Object.entries({ language, ...options }).map(([key, value]) => `${key}=${value}`);
  const response = await request("GET", `/exams/${exam.id}/exports/${name}?${query.join("&")}`);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: `${exam.name}-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** The name that this browser's marks are recorded under. */
export const marker = () => localStorage.getItem("marker") || t("Teacher");

/**
 * For a request whose body has no place for that name.
 * @param {string} path
 */
export const signed = (path) => `${path}${path.includes("?") ? "&" : "?"}marker=${encodeURIComponent(marker())}`;
