// The one reading of the keyboard: which key a press means, and whether it is meant for the page at all.

/** In pages. */
const SCROLLS = new Map([
  ["PageDown", 0.8],
  ["PageUp", -0.8],
  ["Space", 0.8],
  ["Shift+Space", -0.8],
  ["End", 1e4],
  ["Home", -1e4],
]);
/** What a Japanese input method reports in place of the character that is printed on the key. */
const CONVERTED = /^(Process|[\p{Script=Hiragana}\p{Script=Katakana}ー−。・])$/u;
const PRINTED = new Map([
  ["Period", "."],
  ["NumpadDecimal", "."],
  ["Minus", "-"],
  ["NumpadSubtract", "-"],
  ["Slash", "/"],
  ["Space", " "],
  ["Enter", "Enter"],
  ["Backspace", "Backspace"],
  ["Escape", "Escape"],
]);
const FIELDS = "input:not([type=checkbox]), textarea, select";

/**
 * True while an input method is converting. Safari ends a conversion before it reports the key that ended it, and only
 * the code 229 gives that key away.
 * @param {KeyboardEvent} event
 */
export const isConverting = (event) => event.isComposing || (event.keyCode === 229 && event.key !== "Process");

/** @param {KeyboardEvent} event */
function characterOf({ key, code }) {
  const plain = key.normalize("NFKC");
  if (!CONVERTED.test(plain) && code !== "NumpadDecimal") return plain;
  return key === "Delete" ? key : (PRINTED.get(code) ?? /^(?:Digit|Numpad|Key)(.)$/.exec(code)?.[1] ?? plain);
}

/**
 * Name the key of a press: "a", "7", ".", "Enter", "Space", "Shift+ArrowLeft", "Shift+1". Full-width characters, and an
 * input method that was left on, give the plain key. Every way to undo is "z", and every way to redo is "y".
 * @param {KeyboardEvent} event
 * @returns {string | null} null where the press belongs to an input method, a field, a focused control or the browser.
 */
export function keyOf(event) {
  const target = event.target instanceof Element ? event.target : null;
  // A browser that fills in a field sends a keydown with no key.
  if (!event.key || isConverting(event) || event.altKey || target?.closest(FIELDS)) return null;
  const character = characterOf(event);
  const key = character === " " ? "Space" : character.length === 1 ? character.toLowerCase() : character;
  if (key === "z" || key === "y") return event.shiftKey ? "y" : key;
  if (event.ctrlKey || event.metaKey) return null;
  if ((key === "Enter" || key === "Space") && target?.closest(":is(button, a, summary, input):focus-visible"))
    return null;
  if (!event.shiftKey) return key;
  // Shift and a digit types another character on every layout, and on some it is how the digit is typed.
  if (/^Digit[1-6]$/.test(event.code) && !/^\d$/.test(event.key.normalize("NFKC"))) return `Shift+${event.code.at(-1)}`;
  return key === "Space" || key.startsWith("Arrow") ? `Shift+${key}` : key;
}

/**
 * Scroll a long text by a paging key. False once it is at its end, so that the key is the page's again.
 * @param {Element | null} text
 * @param {string} key
 */
export function scrollByKey(text, key) {
  const pages = SCROLLS.get(key);
  if (!text || !pages) return false;
  const before = text.scrollTop;
  text.scrollTop += text.clientHeight * pages;
  return text.scrollTop !== before;
}

/**
 * Make each control hand the keys back once it has been used, so that Enter, which gives marks, never repeats it.
 * @param {HTMLElement} root
 */
export function keepKeysForPage(root) {
  /** @type {(event: Event, selector: string) => boolean} */
  const isIn = ({ target }, selector) => target instanceof Element && Boolean(target.closest(selector));
  const blur = () => document.activeElement instanceof HTMLElement && document.activeElement.blur();
  root.addEventListener("mousedown", (event) => isIn(event, "button, a") && event.preventDefault());
  root.addEventListener("click", (event) => isIn(event, `${FIELDS}, label:has(textarea, select)`) || blur(), {
    capture: true,
  });
  root.addEventListener("change", (event) => isIn(event, "select") && blur());
}

/**
 * The ways to type a score: 0.5 is also .5, and −1 is also 1 where the scale has no 1.
 * @param {number} score
 * @param {number[]} scale
 */
function spellings(score, scale) {
  const plain = [score, ...(score < 0 && !scale.includes(-score) ? [-score] : [])].map(String);
  return plain.flatMap((spelling) => [spelling, spelling.replace(/^(-?)0\./, "$1.")]);
}

/**
 * Read what has been typed: its `score`, if it is one, and whether it `mayGoOn` to be another. With neither, it is a slip.
 * @param {string} typed
 * @param {number[]} scale
 */
export function readTyped(typed, scale) {
  const begun = scale.filter((level) => spellings(level, scale).some((spelling) => spelling.startsWith(typed)));
  const score = begun.find((level) => spellings(level, scale).includes(typed)) ?? null;
  return { score, mayGoOn: begun.some((level) => level !== score) };
}

/** @param {number[]} scale */
export const needsSeveralKeys = (scale) =>
  scale.some((score) => spellings(score, scale).every(({ length }) => length > 1));

/** @param {string} key */
export const isScoreKey = (key) => /^[-.\d]$/.test(key);
