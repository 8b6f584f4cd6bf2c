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
  /** The pattern and the replacement are both calls of a name, whose arguments are captures, names or literals. */
  isCallToCall: boolean;
}

interface Node {
  text: string;
  range: { byteOffset: Span; start: { line: number } };
}

/** A match as ast-grep prints it. */
export interface Reported extends Node {
  file: string;
  metaVariables?: { single: Record<string, Node>; multi: Record<string, Node[]> };
}
