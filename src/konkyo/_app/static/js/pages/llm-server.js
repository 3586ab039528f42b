// The settings' part for the user's own language model: where the answers go, and the consent to that.

import { api } from "../api.js";
import { field, h } from "../dom.js";
import { t } from "../language.js";

/**
 * The host, if it is not this machine. The server checks this too.
 * @param {string} url
 */
function otherHost(url) {
  const host = URL.canParse(url) ? new URL(url).hostname : "";
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host) ? "" : host;
}

/** @param {Exam} exam */
export async function serverFields(exam) {
  const path = `/exams/${exam.id}/llm`;
  /** @type {{server: {url: string, name: string, allow: string}, chosen: boolean}} */
  const { server, chosen } = await api("GET", path);
  /** @param {string} value */
  const text = (value) => h("input", { value, required: true, autocomplete: "off", spellcheck: false });
  const [url, name] = [text(server.url), text(server.name)];
  const [consent, warning] = [h("input", { type: "checkbox", required: true }), h("b")];
  const asking = h("label.choice", consent, h("span", warning));
  const element = h(
    "fieldset.server",
    h(
      ".fields",
      field(t("The server's address"), url, t("It starts with http, and usually ends in /v1.")),
      field(t("The model's name there"), name),
    ),
    h(
      "p.soft",
      t(
        "The server gets about {n} {n:request|requests}, one for each different answer. Each holds the question, the rubric, up to four marked answers and the answer to mark. Names, ids and other columns are never sent.",
        { n: exam.questions.reduce((sum, { answers }) => sum + answers, 0) || exam.preview.answers },
      ),
    ),
    asking,
  );

  function showConsent() {
    const host = otherHost(url.value.trim());
    consent.checked = host !== "" && host === server.allow;
    asking.hidden = consent.disabled = !host;
    warning.textContent = t("{host} is another machine. I agree to send students' answers there.", { host });
  }
  url.oninput = () => {
    showConsent();
    asking.scrollIntoView({ block: "nearest" });
  };
  showConsent();

  const typed = () => ({
    url: url.value.trim(),
    name: name.value.trim(),
    allow: consent.checked ? otherHost(url.value.trim()) : "",
  });
  // After a failure, saving the same server tries it again.
  let saved = chosen && !exam.questions.some(({ failure }) => failure) ? JSON.stringify(typed()) : null;
  return {
    element,
    /** @param {boolean} wanted */
    show: (wanted) => (element.hidden = element.disabled = !wanted),
    typed: () => (element.hidden ? null : typed()),
    async save() {
      if (element.hidden || JSON.stringify(typed()) === saved) return;
      await api("PUT", path, typed());
      saved = JSON.stringify(typed());
    },
  };
}
