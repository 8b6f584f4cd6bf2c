const MAX_ENTRIES = 20_000;

/** Keeps the answers of a pure function. Queries bring new words without end, so it starts afresh when full. */
export function memoize<Answer>(compute: (key: string) => Answer): (key: string) => Answer {
  const answers = new Map<string, Answer>();
  return (key) => {
    let answer = answers.get(key);
    if (answer === undefined) {
      answer = compute(key);
      if (answers.size >= MAX_ENTRIES) answers.clear();
      answers.set(key, answer);
    }
    return answer;
  };
}
