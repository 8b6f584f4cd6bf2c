export function check(claim: string, holds: boolean, evidence: unknown): void {
  console.log(holds ? `  ok    ${claim}` : `  FAIL  ${claim}: ${JSON.stringify(evidence)}`);
  if (!holds) process.exitCode = 1;
}
