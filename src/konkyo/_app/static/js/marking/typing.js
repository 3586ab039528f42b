// The one reading of scores that are typed as numbers, on any scale.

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
export const needsSeveralKeys = (scale) => scale.some((score) => spellings(score, scale).every(({ length }) => length > 1));

/** @param {string} key */
export const isScoreKey = (key) => /^[-.\d]$/.test(key);
