import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Listening, listen } from "../model.ts";
import type { ServerCall } from "./driver.ts";

export interface Task {
  title: string;
  /** The words that the model searches each server with. They come from the task, and are the same in every set-up. */
  queries: Record<string, string>;
  /** Each depends on the one before it. Its result must hold `expected`. */
  calls: (ServerCall & { expected: string })[];
}

const PAGE = "59833787-2cf9-4fdf-8782-e53db20768a5";
const LIBRARY = "/acme/router";

export function tasksIn(project: string): Task[] {
  const call = (name: string, args: Record<string, unknown>, expected: string): Task["calls"][number] => {
    const [server = "", tool = ""] = name.split("/");
    return { server, tool, args, expected };
  };
  const question = "How do I redirect a route?";
  return [
    {
      title: "Look up a library's documentation",
      queries: { context7: "library docs" },
      calls: [
        call("context7/resolve-library-id", { libraryName: "router", query: question }, LIBRARY),
        call("context7/query-docs", { libraryId: LIBRARY, query: question }, "Section 12"),
      ],
    },
    {
      title: "Find a Notion page, read it and comment",
      queries: { notion: "search page comment" },
      calls: [
        call("notion/API-post-search", { query: "Launch plan" }, PAGE),
        call("notion/API-retrieve-page-markdown", { page_id: PAGE }, "Section 6"),
        call(
          "notion/API-create-a-comment",
          { parent: { page_id: PAGE }, rich_text: [{ text: { content: "The dates look right." } }] },
          "comment-1",
        ),
      ],
    },
    {
      title: "Find a file, read it and remember a fact",
      queries: { filesystem: "search read file", memory: "create entities" },
      calls: [
        call("filesystem/search_files", { path: project, pattern: "**/*owners*" }, "owners.md"),
        call("filesystem/read_text_file", { path: join(project, "notes/owners.md") }, "Section 3"),
        call(
          "memory/create_entities",
          { entities: [{ name: "billing", entityType: "service", observations: ["Owned by the payments team"] }] },
          "payments team",
        ),
      ],
    },
    {
      title: "Read a web page",
      queries: { firecrawl: "scrape" },
      calls: [call("firecrawl/firecrawl_scrape", { url: "https://example.com/changes" }, "Section 12")],
    },
  ];
}

/** Gives the project the files that every task starts with. */
export function resetProject(project: string): void {
  mkdirSync(join(project, "notes"), { recursive: true });
  writeFileSync(join(project, "notes/owners.md"), document(3));
  writeFileSync(join(project, "memory.jsonl"), "");
}

/** Stands in for the services behind the Context7, Notion and Firecrawl servers. */
export function startServices(): Promise<Listening> {
  const libraries = [LIBRARY, "/acme/router-cli", "/other/routes"].map((id) => ({
    id,
    title: id.split("/")[2],
    description: "Routes requests to handlers.",
    totalSnippets: 120,
  }));
  const page = { object: "page", id: PAGE, properties: { title: { title: [{ plain_text: "Launch plan" }] } } };
  const answers: Record<string, unknown> = {
    "/v2/libs/search": { results: libraries },
    "/v2/context": document(12),
    "/v1/search": { object: "list", results: [page], has_more: false },
    [`/v1/pages/${PAGE}/markdown`]: { object: "page_markdown", id: PAGE, markdown: document(6) },
    "/v1/comments": { object: "comment", id: "comment-1" },
    "/v2/scrape": { success: true, data: { markdown: document(12), metadata: { statusCode: 200 } } },
  };
  return listen((request, response) => {
    const answer = answers[request.url?.split("?")[0] ?? ""];
    const isText = typeof answer === "string";
    response.writeHead(answer ? 200 : 404, { "content-type": isText ? "text/plain" : "application/json" });
    response.end(isText ? answer : JSON.stringify(answer ?? {}));
  });
}

/** About 80 tokens a section. */
function document(sections: number): string {
  const body = "Each request is matched against the routes in the order in which they were added. ".repeat(5);
  return Array.from({ length: sections }, (_, index) => `## Section ${index + 1}\n\n${body}`).join("\n\n");
}
