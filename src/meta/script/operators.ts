import { type AnyNode, parse } from "acorn";
import { isInexact } from "./numbers.ts";

const ARITHMETIC = ["+", "-", "*", "/", "%", "**"];
const CHECKED = [...ARITHMETIC, "<", "<=", ">", ">=", "==", "!=", "===", "!=="];
const BITWISE = ["|", "&", "^", "<<", ">>", ">>>"];

/**
 * Rewrites `a < b` as `__exact["<"](a, b)`, and so for each operator that could get a number wrong, since JavaScript
 * has no other way to change what one does. Every line keeps its number.
 */
export function withCheckedOperators(source: string): string {
  let program: AnyNode;
  try {
    program = parse(source, { ecmaVersion: "latest", preserveParens: true });
  } catch {
    // The engine reports the fault, with its line.
    return source;
  }
  // A result's long integer is a number like any other, unless the script works with BigInts of its own.
  const knowsBigInt = /\bbigint\b|\b\d+n\b/i.test(source);
  const named = (operator: string): string =>
    knowsBigInt && (operator === "/" || operator === "typeof") ? `BigInt ${operator}` : operator;
  const rewritten = (node: AnyNode): string => {
    if (node.type === "Literal" && typeof node.value === "number") {
      const digits = `${node.raw}`.replaceAll("_", "");
      if (/^[1-9]\d*$|^\d+\.\d+$/.test(digits) && isInexact(digits)) return ` __exact.number("${digits}")`;
    }
    if (node.type === "BinaryExpression" || node.type === "AssignmentExpression") {
      const { left, right, operator } = node;
      // The space and comments around the operator may hold line breaks.
      const breaks = source.slice(left.end, right.start).replace(/[^\n]/g, "");
      const call = (name: string, first: string): string =>
        ` __exact["${named(name)}"](${first},${breaks}${rewritten(right)})`;
      if (CHECKED.includes(operator) || BITWISE.includes(operator)) return call(operator, rewritten(left));
      const name = operator.slice(0, -1);
      if (node.type === "AssignmentExpression" && ARITHMETIC.includes(name)) {
        if (
          left.type !== "MemberExpression" ||
          left.object.type === "Super" ||
          left.property.type === "PrivateIdentifier"
        ) {
          return `${rewritten(left)} =${call(name, rewritten(left).replace(/\s*\n\s*/g, " "))}`;
        }
        // The object and the key are evaluated once, and the member is read before the right side runs.
        const key = left.computed
          ? `(${rewritten(left.property)})`
          : `"${source.slice(left.property.start, left.property.end)}"`;
        const dotBreaks = source.slice(left.object.end, left.property.start).replace(/[^\n]/g, "");
        return ` __exact.update(${rewritten(left.object)},${dotBreaks}${key},"${named(name)}")(${breaks}${rewritten(right)})`;
      }
    }
    if (node.type === "UnaryExpression" && (node.operator === "-" || node.operator === "+")) {
      return ` __exact.${node.operator === "-" ? "negate" : "plus"}(${rewritten(node.argument)})`;
    }
    if (node.type === "UnaryExpression" && node.operator === "typeof") {
      const argument = rewritten(node.argument);
      const breaks = source.slice(node.start, node.argument.start).replace(/[^\n]/g, "");
      // Only `typeof` itself may be given a name that is not declared.
      const name = /^[(\s]*([\p{ID_Start}$_][\p{ID_Continue}$]*)[)\s]*$/u.exec(argument)?.[1];
      const guard = name ? `typeof ${name} === "undefined" ? undefined : ` : "";
      return ` __exact["${named("typeof")}"](${breaks}${guard}${argument})`;
    }
    let [text, at] = ["", node.start];
    for (const child of childrenOf(node)) {
      // A shorthand property's key and value overlap, and a key that is a number is only a name.
      if (child.start < at || ("computed" in node && "key" in node && child === node.key && !node.computed)) continue;
      text += source.slice(at, child.start) + rewritten(child);
      at = child.end;
    }
    return text + source.slice(at, node.end);
  };
  return rewritten(program);
}

function childrenOf(node: AnyNode): AnyNode[] {
  const children: AnyNode[] = Object.values(node)
    .flat()
    .filter((value) => typeof value?.type === "string");
  return children.sort((a, b) => a.start - b.start);
}
