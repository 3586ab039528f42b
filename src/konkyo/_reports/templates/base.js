"use strict";
function showLanguage(language) {
  const page = document.documentElement;
  page.lang = language;
  document.title = page.getAttribute("data-title-" + language);
  for (const button of document.querySelectorAll("[data-language]")) {
    button.setAttribute("aria-pressed", button.dataset.language === language);
  }
}
for (const button of document.querySelectorAll("[data-language]")) {
  button.addEventListener("click", () => showLanguage(button.dataset.language));
}
showLanguage(document.documentElement.lang);
