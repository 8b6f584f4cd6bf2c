// Stands in for $BROWSER, with a user who approves at once: it follows the redirects to the callback, with cookies.
import "./wine.cjs";

const cookies = new Map();
for (let url = process.argv[2]; url; ) {
  const { headers } = await fetch(url, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
  for (const cookie of headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
  url = headers.has("location") && new URL(headers.get("location"), url);
}
