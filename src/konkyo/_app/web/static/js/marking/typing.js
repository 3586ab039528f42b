// Scores that are typed as numbers, on any scale.

/** 0.5 is also .5, and −1 is also 1 where the scale has no 1. */
function spellings(score, scores) {
  const plain = [score, ...(score < 0 && !scores.includes(-score) ? [-score] : [])].map(String);
  return plain.flatMap((own) => [own, own.replace(/^(-?)0\./, "$1.")]);
}

/** What `typed` says: its `score`, if it is one, and whether it `mayGoOn` to be another. With neither, it is a slip. */
export function readTyped(typed, scores) {
  const begun = scores.filter((own) => spellings(own, scores).some((spelling) => spelling.startsWith(typed)));
  const score = begun.find((own) => spellings(own, scores).includes(typed)) ?? null;
  return { score, mayGoOn: begun.some((own) => own !== score) };
}

export const needsSeveralKeys = (scores) => scores.some((score) => spellings(score, scores).every(({ length }) => length > 1));

export const NUMBER_KEYS = [..."0123456789.-"];
