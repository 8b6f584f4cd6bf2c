import { rounded } from "../harness/table.ts";

/** One row of a table. A string says why there is no figure. */
export interface Panel {
  title: string;
  bars: { name: string; value: number | string }[];
}

const MARGIN = 20;
const PANEL_WIDTH = 450;
const NAME_WIDTH = 140;
const LONGEST_BAR = 220;
const ROW = 22;
const BAR = 14;
const TITLE_HEIGHT = 40;
const CAPTION = "Six real servers in each window, run by node. Shorter is better. Each panel has its own scale.";
const COLOURS = {
  card: "#ffffff",
  edge: "#d0d7de",
  text: "#1f2328",
  faint: "#59636e",
  ours: "#0969da",
  other: "#afb8c1",
};
const DARK = { card: "#0d1117", edge: "#30363d", text: "#e6edf3", faint: "#9198a1", ours: "#4493f8", other: "#57606a" };

/** Panels of bars, two abreast. They lie on a card of their own, so a page of either colour can show either theme. */
export function chart(panels: Panel[]): string {
  const panelHeight = TITLE_HEIGHT + ROW * Math.max(...panels.map(({ bars }) => bars.length));
  const width = 2 * PANEL_WIDTH + MARGIN;
  const height = Math.ceil(panels.length / 2) * panelHeight + 2 * MARGIN + 10;
  const drawn = panels.map((each, index) => {
    const [x, y] = [MARGIN + (index % 2) * PANEL_WIDTH, MARGIN + Math.floor(index / 2) * panelHeight];
    return `<g transform="translate(${x} ${y})">\n${panel(each)}\n</g>`;
  });
  const darkRules = Object.entries(DARK).map(
    ([name, colour]) => `.${name}{${name === "edge" ? "stroke" : "fill"}:${colour}}`,
  );
  return `${[
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13">`,
    `<title>${panels.map(({ title }) => title).join("; ")}. ${CAPTION}</title>`,
    `<style>@media (prefers-color-scheme: dark){${darkRules.join("")}}</style>`,
    `<rect class="card edge" x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="8" fill="${COLOURS.card}" stroke="${COLOURS.edge}"/>`,
    ...drawn,
    `<text ${paint("faint")} x="${MARGIN}" y="${height - MARGIN}" font-size="12">${CAPTION}</text>`,
    "</svg>",
  ].join("\n")}\n`;
}

function panel({ title, bars }: Panel): string {
  const largest = Math.max(...bars.flatMap(({ value }) => (typeof value === "number" ? value : [])));
  const rows = bars.flatMap(({ name, value }, index) => {
    const top = 26 + index * ROW;
    const ours = name.startsWith("mcp-facade");
    const text = `y="${top + BAR - 3}"${ours ? ' font-weight="bold"' : ""}`;
    const label = `<text ${paint("text")} x="${NAME_WIDTH - 8}" ${text} text-anchor="end">${name}</text>`;
    if (typeof value !== "number") return [label, `<text ${paint("faint")} x="${NAME_WIDTH}" ${text}>${value}</text>`];
    const length = Math.max(1, Math.round((LONGEST_BAR * value) / largest));
    return [
      label,
      `<rect ${paint(ours ? "ours" : "other")} x="${NAME_WIDTH}" y="${top}" width="${length}" height="${BAR}" rx="2"/>`,
      `<text ${paint(ours ? "text" : "faint")} x="${NAME_WIDTH + length + 6}" ${text}>${rounded(value)}</text>`,
    ];
  });
  return [`<text ${paint("text")} y="14" font-size="14" font-weight="bold">${title}</text>`, ...rows].join("\n");
}

/** The attribute serves a renderer without CSS, and the class the dark theme. */
function paint(colour: keyof typeof COLOURS): string {
  return `class="${colour}" fill="${COLOURS[colour]}"`;
}
