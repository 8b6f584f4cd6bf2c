/** A titled list as one block of a result, or no block if it is empty. The title says when the list was cut. */
export function section(title: string, lines: readonly string[], limit = 50, total: number = lines.length): string[] {
  if (total === 0) return [];
  const shown = lines.slice(0, limit);
  return [`${title} (${shown.length < total ? `${shown.length} of ${total}` : total}):\n${shown.join("\n")}`];
}
