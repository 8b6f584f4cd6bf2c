import { expect, test } from "vitest";
import { proxyFor } from "../../../src/upstreams/http/proxy.ts";

test.each([
  ["https://a.test", { HTTPS_PROXY: "http://upper", https_proxy: "http://lower" }, "http://lower:1080"],
  ["https://a.test", { HTTPS_PROXY: "http://upper", https_proxy: "" }, "http://upper:1080"],
  ["https://a.test", { HTTPS_PROXY: "http://own", all_proxy: "http://all" }, "http://own:1080"],
  ["https://a.test", { HTTP_PROXY: "http://plain", ALL_PROXY: "http://all" }, "http://all:1080"],
  ["https://a.test", { HTTP_PROXY: "http://plain" }, undefined],
  ["https://a.test", { HTTPS_PROXY: "proxy.test:3128" }, "http://proxy.test:3128"],
  ["http://a.test", { HTTP_PROXY: "https://tls" }, "https://tls"],
  ["http://a.test", { http_proxy: "http://me:pass@plain:80/" }, "http://me:pass@plain:80"],
  ["https://a.test", { ALL_PROXY: "SOCKS5H://[::1]" }, "socks5h://[::1]:1080"],
  ["https://a.test", { ALL_PROXY: "socks://old:9" }, "socks4://old:9"],
  ["http://127.0.0.2", { ALL_PROXY: "http://all" }, undefined],
  ["http://a.test", { ALL_PROXY: "http://all", no_proxy: "b.test", NO_PROXY: "*" }, "http://all:1080"],
])("%s with %j goes through %s", (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)).toBe(proxy);
});

test.each([
  ["*", ["a.test", "192.0.2.1"], []],
  ["", [], ["a.test", "a.test.", "192.0.2.1"]],
  ["x.test, A.test", ["a.test", "b.a.test", "a.test.", "a.test:8"], ["ba.test", "a.test.org"]],
  [".a.test", ["a.test", "b.a.test"], ["ba.test"]],
  ["*.a.test", ["b.a.test"], ["ba.test"]],
  ["a.test:443,b.test:8", ["a.test", "b.test:8"], ["a.test:8", "b.test"]],
  ["192.0.2.1,2.2", ["192.0.2.1"], ["192.0.2.10", "192.0.2.2"]],
  ["192.0.2.0/25", ["192.0.2.127"], ["192.0.2.128", "a.test", "[2001:db8::1]"]],
  ["2001:db8:0::1,[2001:db8::2]:8,fd00::/8", ["[2001:db8::1]", "[2001:db8::2]:8", "[fd12::1]"], ["[2001:db8::2]"]],
  ["192.0.2.0/33,192.0.2.0/,192.0.2.0/x", [], ["192.0.2.0"]],
])("NO_PROXY=%s", (NO_PROXY, direct, proxied) => {
  const isDirect = (host) => !proxyFor(new URL(`https://${host}`), { ALL_PROXY: "http://proxy", NO_PROXY });
  expect([...direct, ...proxied].filter(isDirect)).toEqual(direct);
});

test.each(["ftp://me:pass@proxy", "http://me:pass@:x"])("%s is refused by the variable's name", (ALL_PROXY) => {
  expect(() => proxyFor(new URL("https://a.test"), { ALL_PROXY })).toThrow(
    /^cannot reach https:\/\/a.test: ALL_PROXY must be the address of a proxy [^@]*$/,
  );
});
