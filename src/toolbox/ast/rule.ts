import type { Span } from "./ast-grep.ts";
import type { Language } from "./languages.ts";
import type { Piece } from "./template.ts";

export interface Match extends Span {
  line: number;
  captures: Record<string, Capture>;
}

export interface Capture extends Span {
  /** Where its last node starts. */
  last: number;
}

export interface Rule {
  pattern: string;
  template: Piece[];
  language: Language;
}
