// Chromium takes `break-before: right` for a plain break, and adds no blank page. So each student's pages are counted
// here, a little narrower and shorter than A4's 186 by 273 mm, and then stretched to an even number.
const PAGE = (273 * 96) / 25.4;
const SPARE = (3 * 96) / 25.4;
const SIZES = ["10pt", "9.2pt", "8.5pt", "7.8pt"];
const main = document.querySelector("main");
const twoSided = document.getElementById("two-sided");
let isChosen = false;

function layOut() {
  main.classList.add("measuring");
  const students = [...document.querySelectorAll(".student")].map((student) => ({
    marks: student.querySelector(".marks"),
    room: PAGE - student.querySelector("header").offsetHeight,
    pages: 1,
  }));
  let long = students;
  for (const size of SIZES) {
    for (const { marks } of long) marks.style.setProperty("--size", size);
    long = long.filter(({ marks, room }) => marks.offsetHeight > room - SPARE);
  }
  // Columns break where pages do.
  for (const { marks, room } of long) {
    marks.style.setProperty("--size", SIZES[1]);
    marks.style.setProperty("--room", `${room - SPARE}px`);
    marks.classList.add("counting");
  }
  for (const student of long) student.pages = Math.round(student.marks.scrollWidth / student.marks.clientWidth);
  for (const { marks, room, pages } of students) {
    marks.classList.remove("counting");
    marks.style.setProperty("--least-height", `${(pages + (pages % 2) - 0.5) * room}px`);
  }
  main.classList.remove("measuring");
  if (!twoSided) return;
  if (!isChosen) twoSided.checked = long.length > 0;
  main.classList.toggle("two-sided", twoSided.checked);
  document.getElementById("run-over").hidden = !long.length;
  document.getElementById("one-page").hidden = long.length > 0;
}

twoSided?.addEventListener("change", () => {
  isChosen = true;
  main.classList.toggle("two-sided", twoSided.checked);
});
for (const button of document.querySelectorAll("[data-language]")) button.addEventListener("click", layOut);
document.getElementById("print").addEventListener("click", () => print());
layOut();
