import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { measure } from "../../bench/ranking/measure.ts";
import { facadeRanker } from "../../bench/ranking/rankers.ts";
import { sampleSources } from "../../bench/ranking/sample.ts";
import { searcherOf } from "../../bench/ranking/searcher.ts";
import { sampleSet } from "../../bench/ranking/sets.ts";

const search = (sources, query) => searcherOf(sources)(query);
const tool = (name, description?, rest = {}) => ({ name, description, inputSchema: { type: "object" }, ...rest });
const names = (sources, query) => search(sources, query).map((hit) => `${hit.server}__${hit.tool.name}`);
const first = (query) => search(sampleSources, query)[0]?.tool.name;
const among = (tools, query) => search([{ server: "s", tools }], query).map((hit) => hit.tool.name);

const anyText = fc.oneof(fc.string({ unit: "grapheme" }), fc.string(), fc.lorem());
const anyName = fc.stringMatching(/^[A-Za-z0-9_.-]{1,24}$/);
const anyTools = fc.array(fc.tuple(anyName, anyText), { minLength: 1 }).map((all) => all.map((pair) => tool(...pair)));

test("everyday requests find their tools in the sample catalogs", () => {
  const { hit1, hit5 } = measure(facadeRanker, sampleSet);
  expect(hit1).toBeGreaterThanOrEqual(85);
  expect(hit5).toBeGreaterThanOrEqual(96);
});

describe("an exact name", () => {
  test("comes first in any case, with or without its server", () => {
    fc.assert(
      fc.property(anyTools, fc.nat(), fc.boolean(), (tools, pick, prefixed) => {
        const { name } = tools[pick % tools.length];
        const query = `${prefixed ? "mine__" : ""}${name}`.toUpperCase();
        const [hit] = search([...sampleSources, { server: "Mine", tools }], ` ${query}\n`);
        expect(hit.tool.name.toLowerCase()).toBe(name.toLowerCase());
      }),
    );
  });

  test("picks the server named, then the same case", () => {
    const sources = ["a", "b"].map((server) => ({ server, tools: [tool("Run"), tool("run"), tool("b__run")] }));
    expect(names(sources, "b__run").slice(0, 2)).toEqual(["b__run", "b__Run"]);
    expect(names(sources, "run").slice(0, 4)).toEqual(["a__run", "b__run", "a__Run", "b__Run"]);
  });
});

describe("what matches", () => {
  test("any tool whose name or description contains the query", () => {
    fc.assert(
      fc.property(anyTools, fc.nat(), fc.nat(), fc.nat(20), fc.boolean(), (tools, pick, from, length, inName) => {
        const wanted = tools[pick % tools.length];
        const characters = [...(inName ? wanted.name : wanted.description)];
        const start = from % (characters.length || 1);
        const part = characters.slice(start, start + length + 1).join("");
        fc.pre(part.trim() !== "");
        expect(search([{ server: "s", tools }], part).map((hit) => hit.tool)).toContain(wanted);
      }),
    );
  });

  test.each(["", "  ", "zzqxv", "qwfp zxcvb", "?!?", "asdfghjkl", "the xyzzyq of a", "😀"])(
    "nothing for %j",
    (query) => {
      expect(search(sampleSources, query)).toEqual([]);
    },
  );

  test("a word deep in a description, a title, a parameter or a choice", () => {
    const tools = [
      tool("a", `${"Some filler goes here. ".repeat(500)}Handles walruses.`),
      tool("b", "", { title: "Walrus" }),
      tool("c", "", { inputSchema: { properties: { walrusName: {} } } }),
      tool("d", "", { inputSchema: { properties: { action: { enum: ["feed_walrus"] } } } }),
      tool("e", "Handles seals."),
    ];
    expect(among(tools, "the walrus").sort()).toEqual(["a", "b", "c", "d"]);
  });

  test("the user's description of a server", () => {
    expect(
      new Set(
        search(sampleSources, "postgres")
          .slice(0, 5)
          .map((hit) => hit.server),
      ),
    ).toEqual(new Set(["warehouse"]));
  });

  test("a word inside a name that has no breaks", () => {
    expect(among([tool("getairqualityreport"), tool("get_tide")], "quality today")).toEqual(["getairqualityreport"]);
  });
});

describe("how people type", () => {
  test.each([
    ["craete branch", "create_branch"],
    ["delete brnach", "delete_branch"],
    ["refnud", "create_refund"],
    ["list invoces", "list_invoices"],
    ["geocodde", "geocode"],
    ["acknowl", "acknowledge_incident"],
    ["mergePullRequest", "merge_pull_request"],
    ["search_issues", "searchIssues"],
    ["createbranch", "create_branch"],
    ["ＣＲＥＡＴＥ ＢＲＡＮＣＨ", "create_branch"],
    ["kuberntes logs", "pods_log"],
  ])("%s finds %s", (query, name) => {
    expect(first(query)).toBe(name);
  });

  test.each([
    ["我想查询明天的天气", "zh"],
    ["ファイルを削除したい", "ja"],
    ["일정을 추가", "ko"],
    ["ОТПРАВИТЬ новое письмо", "ru"],
    ["creer un evenement", "fr"],
  ])("%s finds the tool described in that language", (query, name) => {
    const tools = [
      tool("zh", "获取城市的天气预报"),
      tool("ja", "指定したファイルを削除します"),
      tool("ko", "캘린더에 새 일정 추가하기"),
      tool("ru", "Отправить письмо"),
      tool("fr", "Créer un nouvel événement"),
    ];
    expect(among(tools, query)).toEqual([name]);
  });

  test("a pasted paragraph, however much follows it", () => {
    const paragraph = `A shopper wrote in this morning, quite upset, because she was charged twice for order 4417 last
      week. Could you please refund the second charge? She has been with us for years and I'd hate to lose her.`;
    expect(first(paragraph)).toBe("create_refund");
    expect(first(paragraph + " lorem ipsum".repeat(100_000))).toBe("create_refund");
  });

  test("a product's name is not split like camel case", () => {
    const tools = [tool("sql_tables", "List SQL tables."), tool("mysql_tables", "List MySQL tables.")];
    expect(among(tools, "MySQL tables")[0]).toBe("mysql_tables");
  });
});

describe("order", () => {
  test("a server that the query names wins, and the others still match", () => {
    const sources = ["gitlab", "github"].map((server) => ({
      server,
      tools: [tool("create_issue", "Create an issue.")],
    }));
    expect(names(sources, "new GitHub issue")).toEqual(["github__create_issue", "gitlab__create_issue"]);
  });

  test.each([
    ["comment on the issue", "addComment"],
    ["what comments does the issue have", "listComments"],
    ["update issue", "updateIssue"],
    ["update many issues at once", "bulkUpdateIssues"],
    ["star repository", "star_repository"],
    ["unstar repository", "unstar_repository"],
  ])("%s puts %s ahead of its neighbours", (query, name) => {
    expect(first(query)).toBe(name);
  });

  test("a tool that deletes, or is deprecated, comes after its equal", () => {
    expect(among([tool("delete_note"), tool("pin_note")], "note")).toEqual(["pin_note", "delete_note"]);
    const tools = [tool("a", "Deprecated: lists notes."), tool("b", "Quickly lists notes.")];
    expect(among(tools, "notes")).toEqual(["b", "a"]);
  });

  test("the gateway's own tool comes after its equal, unless it is named", () => {
    const tools = [tool("restart", "Restart a server.")];
    const sources = [
      { server: "own", builtIn: true, tools },
      { server: "cloud", tools },
    ];
    expect(names(sources, "restart the server")).toEqual(["cloud__restart", "own__restart"]);
    expect(names(sources, "own__restart")[0]).toBe("own__restart");
  });

  test("a verb and its particle count as a phrase with the object between them", () => {
    const tools = [tool("enable_alert"), tool("disable_alert")];
    expect(among(tools, "turn the alert off")[0]).toBe("disable_alert");
    expect(among(tools.toReversed(), "turn the alert on")[0]).toBe("enable_alert");
  });

  test("does not depend on earlier searches, and lists no tool twice", () => {
    const words = sampleSet.queries.flatMap(({ query }) => query.split(" "));
    const queries = fc.array(fc.constantFrom(...words), { maxLength: 6 }).map((picked) => picked.join(" "));
    const find = searcherOf(sampleSources);
    fc.assert(
      fc.property(queries, (query) => {
        const found = find(query).map((hit) => hit.tool);
        expect(search(sampleSources, query).map((hit) => hit.tool)).toEqual(found);
        expect(new Set(found).size).toBe(found.length);
      }),
    );
  });
});

test("junk in a definition or a query does not hide a tool", () => {
  const junk = fc.jsonValue();
  const schemas = fc.oneof(
    junk,
    fc.record({ properties: fc.oneof(junk, fc.record({ action: fc.oneof(junk, fc.record({ enum: junk })) })) }),
  );
  const rests = fc.record({ description: junk, title: junk, annotations: junk, inputSchema: schemas });
  fc.assert(
    fc.property(rests, anyText, (rest, text) => {
      expect(among([tool("feed_walrus", "", rest)], `walrus constructor __proto__ ${text}`)).toEqual(["feed_walrus"]);
    }),
  );
});
