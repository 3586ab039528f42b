// What each key does while marking.

import { NUMBER_KEYS } from "./typing.js";

/** In pages. */
const SCROLLS = { PageDown: 0.8, PageUp: -0.8, " ": 0.8, End: 1e4, Home: -1e4 };

/** The key as a command, or null where it belongs to an input method, a field, a dialog or the browser. */
export function commandKey(event) {
  // Safari ends a composition before it reports the key that ended it; only the code 229 gives that key away.
  if (event.isComposing || event.keyCode === 229 || event.altKey) return null;
  if (event.target.closest?.("input:not([type=checkbox]), textarea, select") || document.querySelector("dialog")) return null;
  const key = event.key.length === 1 ? event.key.normalize("NFKC").toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey) return { z: event.shiftKey ? "y" : "z", y: "y" }[key] ?? null;
  return ["Enter", " "].includes(key) && event.target.closest?.(":is(button, a, summary, input):focus-visible") ? null : key;
}

/** True if the key has scrolled a long answer. Once that is at its end, the key is the page's again. */
export function scrollAnswer(event) {
  const [text, key] = [document.getElementById("answer-text"), commandKey(event)];
  if (!text || !Object.hasOwn(SCROLLS, key)) return false;
  const before = text.scrollTop;
  text.scrollTop += text.clientHeight * SCROLLS[key] * (key === " " && event.shiftKey ? -1 : 1);
  return text.scrollTop !== before;
}

function whilePicking(draft, event) {
  const stop = () => (draft.picking = null);
  return {
    ArrowLeft: () => draft.movePick(-1, event.shiftKey),
    ArrowRight: () => draft.movePick(1, event.shiftKey),
    ArrowUp: () => draft.movePick(-8, event.shiftKey),
    ArrowDown: () => draft.movePick(8, event.shiftKey),
    Enter: () => {
      draft.addEvidence(draft.pickedSpan);
      stop();
    },
    Escape: stop,
    e: stop,
  };
}

function whileScoring(draft, event, actions) {
  const { similar } = draft.answer;
  // Shift and a digit types a different character on every layout.
  const nth = event.shiftKey && similar[/^Digit([1-9])$/.exec(event.code)?.[1] - 1];
  if (nth && !NUMBER_KEYS.includes(event.key)) return { [event.key.normalize("NFKC").toLowerCase()]: () => draft.toggle(nth) };
  return {
    ...Object.fromEntries(NUMBER_KEYS.map((key) => [key, () => actions.type(key)])),
    Enter: actions.enter,
    Backspace: () => draft.clearTyped(),
    Escape: () => draft.clearTyped(),
    ArrowUp: () => draft.moveCriterion(-1),
    ArrowDown: () => draft.moveCriterion(1),
    ArrowLeft: () => draft.moveCursor(-1),
    ArrowRight: () => draft.moveCursor(1),
    e: () => draft.startPicking(),
    g: actions.toggleGroup,
    m: actions.comment,
    s: actions.skip,
    y: actions.redo,
    z: actions.undo,
  };
}

/** What the key should do, if anything. */
export function commandFor(event, draft, actions) {
  const key = commandKey(event);
  if (key === null) return null;
  const commands = !draft ? { y: actions.redo, z: actions.undo } : draft.picking ? whilePicking(draft, event) : whileScoring(draft, event, actions);
  if (!commands[key]) return null;
  // A key that is held down must not mark answers that nobody has read.
  return event.repeat && !key.startsWith("Arrow") ? () => {} : commands[key];
}
