import { delimiter } from "node:path";
import { expect } from "vitest";
import { needing, project } from "./project.ts";

const withGo = needing("gopls", "go");
const withClangd = needing("clangd");
const OPTIONS = { path: process.env.PATH.split(delimiter), env: { GOPROXY: "off", CGO_ENABLED: "0" } };
const GO = {
  "go.mod": "module example.test/shop\n\ngo 1.21\n",
  "shop.go":
    "package shop\n\ntype Priced interface{ Price() int }\n\n// Cart is a basket.\ntype Cart struct{}\n\n" +
    "func (c *Cart) Price() int { return Tax() }\n\nfunc Tax() int { return 2 }\n\nvar low, high = 1, 2\n",
  "shop_plan9.go": "package shop\n\nvar Local = Tax()\n",
  "slow.go": "//go:build slow\n\npackage shop\n\nvar Wrong string = Tax()\n",
};

withGo("gopls: a file that its build tag leaves out is not called clean, and a rename names it", async () => {
  const { ask, fails, apply, places, read } = await project(GO, OPTIONS);
  expect(await ask("diagnostics", { file: "shop.go" })).toMatch(/^No diagnostics/);
  expect(await fails("diagnostics", { file: "slow.go" })).toMatch(/^gopls did not check slow.go/);
  expect(await places("implementations", { symbol: "Priced.Price" })).toEqual(["shop.go:8:15"]);
  expect(await ask("find_symbol", { symbol: "Cart", kind: "struct", body: true })).toContain("\ntype Cart struct{}");
  const renamed = await apply("rename", { symbol: "Tax", newName: "Duty" });
  expect(renamed.notCovered.files).toEqual(["slow.go:5"]);
  expect(read("shop_plan9.go")).toContain("Duty()");
  expect(await fails("edit_symbol", { symbol: "low", action: "delete" })).toContain("shares its line or statement");
  const text = "func (c *Cart) Price() int { return nil }";
  expect(await ask("edit_symbol", { symbol: "Cart.Price", action: "replace", text })).toContain("1 new problem");
});

withGo("gopls: deleting a constant after iota says that the next are renumbered", async () => {
  const code = "package shop\n\nconst (\n\tSmall = iota\n\tMedium\n\tLarge\n)\n\nconst Other = 1\n";
  const { ask } = await project({ "go.mod": GO["go.mod"], "size.go": code }, OPTIONS);
  expect(await ask("edit_symbol", { symbol: "Medium", action: "delete" })).toContain("other numbers");
  expect(await ask("edit_symbol", { symbol: "Other", action: "delete" })).not.toContain("other numbers");
});

withGo("gopls: build tags come from the config", async () => {
  const languageServers = { go: { settings: { gopls: { buildFlags: ["-tags=slow"] } } } };
  const { ask } = await project(GO, { ...OPTIONS, languageServers });
  expect(await ask("diagnostics", { file: "slow.go" })).toMatch(/^1 diagnostic.*5:20/s);
});

withClangd(
  "clangd: a rename reaches a file that is not in the build, and names code that is switched off",
  async () => {
    const { apply, ask, read, write, dir } = await project(
      {
        "sum.h": "int sum(int a);\n",
        "sum.c": '#include "sum.h"\nint sum(int a) { return a; }\n',
        "check.c": '#include "sum.h"\nint main(void) { return sum(0); }\n',
        "old.c": "#if 0\nint old(void) { return sum(1); }\n#endif\n",
      },
      OPTIONS,
    );
    write(
      "compile_commands.json",
      JSON.stringify([{ directory: dir, file: "sum.c", arguments: ["cc", "-c", "sum.c"] }]),
    );
    const renamed = await apply("rename", { symbol: "sum", newName: "total" });
    expect(renamed).toMatchObject({ written: ["check.c", "sum.c", "sum.h"], newProblems: [] });
    expect(renamed.notCovered.files).toContain("old.c:2");
    expect(read("check.c")).toBe('#include "sum.h"\nint main(void) { return total(0); }\n');
    expect(await ask("calls", { symbol: "total" })).toContain("check.c\n  2:25 in main");
  },
);
