// The settings' part for the user's own language model: where the answers go, and the consent to that.

import { api } from "../api.js";
import { field, h } from "../dom.js";
import { t } from "../language.js";

/** The host, if it is not this machine. The server checks this too. */
function otherHost(url) {
  const host = URL.canParse(url) ? new URL(url).hostname : "";
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host) ? "" : host;
}

export async function serverFields(exam) {
  const path = `/exams/${exam.id}/llm`;
  const { server, chosen } = await api("GET", path);
  const text = (value) => h("input", { value, required: true, autocomplete: "off", spellcheck: false });
  const [url, name] = [text(server.url), text(server.name)];
  const [consent, warning] = [h("input", { type: "checkbox", required: true }), h("b")];
  const asking = h("label.choice", consent, h("span", warning));
  const element = h("fieldset.server",
    h(".fields", field(t("llm.url"), url, t("llm.urlHint")), field(t("llm.name"), name)),
    h("p.soft", t("llm.sent", { n: exam.preview.answers })), asking);

  function showConsent() {
    const host = otherHost(url.value.trim());
    consent.checked = host !== "" && host === server.allow;
    asking.hidden = consent.disabled = !host;
    warning.textContent = t("llm.consent", { host });
  }
  url.oninput = () => {
    showConsent();
    asking.scrollIntoView({ block: "nearest" });
  };
  showConsent();

  const typed = () => ({ url: url.value.trim(), name: name.value.trim(), allow: consent.checked ? otherHost(url.value.trim()) : "" });
  // After a failure, saving the same server tries it again.
  let saved = chosen && !exam.questions.some(({ failure }) => failure) ? JSON.stringify(typed()) : null;
  return {
    element,
    show: (wanted) => (element.hidden = element.disabled = !wanted),
    typed: () => (element.hidden ? null : typed()),
    async save() {
      if (element.hidden || JSON.stringify(typed()) === saved) return;
      await api("PUT", path, typed());
      saved = JSON.stringify(typed());
    },
  };
}
