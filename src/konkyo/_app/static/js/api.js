// Talking to /v1.

import { h } from "./dom.js";
import { language, said, t } from "./language.js";

export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** The link that `konkyo serve` prints carries the token. Keep it, and take it out of the address bar. */
export function takeToken() {
  const [page, token] = location.hash.split("?token=");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", page);
}

async function request(method, path, body) {
  const token = localStorage.getItem("token");
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  if (body && !(body instanceof Blob)) {
    headers["content-type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`/v1${path}`, { method, headers, body }).catch(() => {
    throw new Refusal("offline", t("offline"));
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw error ? new Refusal(error.code, said(error)) : new Refusal("failed", t("failed", { status: response.status }));
}

/** An object lists names such as 2 and 1 first and in order of size, so a rubric's criteria are told their own order. */
function inOrder(reply) {
  for (const [name, order] of Object.entries(reply?.criteria_order ?? {})) {
    const question = reply.rubric.questions[name];
    question.criteria = new Proxy(question.criteria, { ownKeys: () => order });
  }
  return reply;
}

export async function api(method, path, body) {
  const response = await request(method, path, body);
  return response.status === 204 ? null : inOrder(await response.json());
}

export async function download(exam, name) {
  const response = await request("GET", `/exams/${exam.id}/exports/${name}?language=${language}`);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: `${exam.name}-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** The name that this browser's marks are recorded under. */
export const marker = () => localStorage.getItem("marker") || t("defaultMarker");

/** For a request whose body has no place for that name. */
export const signed = (path) => `${path}${path.includes("?") ? "&" : "?"}marker=${encodeURIComponent(marker())}`;
