// The tuned numbers of the ranking. docs/search.md says what they were tuned on.

/** What one occurrence of a word counts, by where it is in the tool. In hundredths, which are short to store. */
export const FIELD = { name: 180, summary: 190, partOfName: 100, action: 100, input: 80, description: 40, note: 25 };

/** BM25's `b` for each field: how much a long text dilutes its words. */
export const DILUTION = { name: 0.3, summary: 0.5, description: 0.7 };

/** How surely another word means what was typed. */
export const CERTAINTY = {
  spelling: 0.95,
  compound: 0.9,
  typo: 0.8,
  hint: 0.8,
  synonym: 0.65,
  prefix: 0.4,
  /** Lost for each place after the first on a vocabulary line, up to the fourth. */
  perPlace: 0.09,
};

/** Factors on a word of the query. */
export const WORD = {
  weak: 0.4,
  stop: 0.5,
  /** The alternatives of a weak word. */
  ofWeak: 0.7,
  /** The kind of a value, such as "url" for a URL. */
  value: 0.8,
  /** A word that occurs more than once. */
  repeated: 1.3,
  /** In a long text, chance matches on synonyms add up. */
  alternativeInProse: 0.7,
  /** A word's own alternatives, when it is part of a phrase. */
  inPhrase: 0.5,
  /** A phrase's alternatives, which each of its words carries. */
  ofPhrase: 0.72,
};

export const SCORE = {
  /** BM25's `k1`, in hundredths as `FIELD` is. */
  saturation: 140,
  /** The share that a word's second-best variant adds. */
  secondVariant: 0.15,
  /** A factor on a synonym that an earlier word of the query also has. */
  repeated: 0.35,
  /** The boost for all tools of a server that the query names. */
  namedServer: 0.3,
  /** A word in the user's description of a server, beside one in its name. */
  serverDescription: 0.6,
  /** What the tools of a server lose if the query has nothing to do with its subject. */
  otherSubject: 0.3,
  /** The share of a server's tools at which a word counts half as its subject. */
  subjectSaturation: 0.1,
  /** Added to a server's size, so that one tool of three says little about its subject. */
  subjectPrior: 10,
  /** A word of a server's instructions counts as if this share of its tools had it. */
  instructions: 0.05,
};

/** Boosts and penalties for a tool as a whole, as shares of its score. */
export const RERANK = {
  nameCovered: 0.5,
  nameTyped: 0.1,
  lastNoun: 0.1,
  perUnaskedNoun: 0.08,
  /** How far a verb counts as covered when the query has another of the same action. */
  likeVerb: 0.6,
  wordOrder: 0.15,
  sameAction: 0.15,
  otherAction: 0.12,
  readsByDefault: 0.03,
  sameNumber: 0.05,
  unaskedDelete: 0.15,
  opposite: 0.2,
  deprecated: 0.2,
  /** The gateway's own tools have everyday names, such as `run` and `restart`, but are seldom what is meant. */
  builtIn: 0.15,
};

/** When the best match is called weak, by its score as a share of the ideal one. */
export const WEAK = {
  below: 0.35,
  /** The same where a word of the query matches nothing at all. */
  belowWithUnmatched: 0.48,
  /** No tool has every word of a long request, so the ideal counts at most this many, at their mean weight. */
  words: 3,
};
