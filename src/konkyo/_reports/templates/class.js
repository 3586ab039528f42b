// An unticked answer's words leave the page at once, and so every printout and saved copy of it.
const save = document.getElementById("save");
const unsaved = document.getElementById("unsaved");
for (const box of document.querySelectorAll(".wrong input")) {
  const quotations = box.closest("li").querySelector(".quotations");
  const words = [...quotations.childNodes];
  box.addEventListener("change", () => {
    quotations.replaceChildren(...(box.checked ? words : []));
    unsaved.hidden = !document.querySelector(".wrong input:not(:checked)");
  });
}

save.addEventListener("click", () => {
  const copy = document.documentElement.cloneNode(true);
  for (const kind of copy.querySelectorAll(".wrong li:not(:has(.text))")) kind.querySelector("label")?.remove();
  copy.querySelector("#unsaved").hidden = true;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["<!doctype html>\n", copy.outerHTML], { type: "text/html" }));
  link.download = `${decodeURIComponent(location.pathname.split("/").pop()).replace(/\.html?$/i, "")}-${copy.lang === "ja" ? "配布用" : "to-share"}.html`;
  link.click();
});
document.getElementById("print").addEventListener("click", () => print());
