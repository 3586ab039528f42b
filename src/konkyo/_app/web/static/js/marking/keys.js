// What each key does while marking.

/** The key as a command, or null where it belongs to an input method, a field, a dialog or the browser. */
function commandKey(event) {
  // Safari ends a composition before it reports the key that ended it; only the code 229 gives that key away.
  if (event.isComposing || event.keyCode === 229 || event.altKey) return null;
  if (event.target.closest?.("input:not([type=checkbox]), textarea, select") || document.querySelector("dialog")) return null;
  const key = event.key.length === 1 ? event.key.normalize("NFKC").toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey) return key === "z" && !event.shiftKey ? key : null;
  return key === "Enter" && event.target.closest?.("button:focus-visible, a:focus-visible, summary:focus-visible") ? null : key;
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
  const isLevel = draft.active.levels.some(({ key }) => key === event.key);
  if (nth && !isLevel) return { [event.key.normalize("NFKC").toLowerCase()]: () => draft.toggle(nth) };
  return {
    ...Object.fromEntries(draft.active.levels.map(({ key, score }) => [key, () => actions.give(score)])),
    Enter() {
      if (draft.isComplete && draft.cursor === draft.active.score) actions.save();
      else if (draft.cursor !== null) actions.give(draft.cursor);
    },
    ArrowUp: () => draft.moveCriterion(-1),
    ArrowDown: () => draft.moveCriterion(1),
    ArrowLeft: () => draft.moveCursor(-1),
    ArrowRight: () => draft.moveCursor(1),
    e: () => draft.startPicking(),
    g: actions.toggleGroup,
    s: actions.skip,
    z: actions.undo,
  };
}

/** What the key should do, if anything. */
export function commandFor(event, draft, actions) {
  const key = commandKey(event);
  if (key === null) return null;
  const commands = !draft ? { z: actions.undo } : draft.picking ? whilePicking(draft, event) : whileScoring(draft, event, actions);
  if (!commands[key]) return null;
  // A key that is held down must not mark answers that nobody has read.
  return event.repeat && !key.startsWith("Arrow") ? () => {} : commands[key];
}
