/** The argument in which a view's call carries its key. Some hosts drop a call's `_meta`. */
export const KEY_ARGUMENT = "mcp-facade-view";

/** All that comes before the first thing in the head. A host that adds a script of its own puts it ahead of ours. */
const OPENING = /^(?:\s+|<!--.*?-->|<(?:!doctype|\?xml|html|head)\b[^>]*>)*/is;

/**
 * A view's page, with a script that adds `key` to its calls and puts `prefix` before the URIs that it reads.
 * A view can get round the script, but gains nothing by that, since it knows no other server's key.
 */
export function withKeyScript(html: string, key: string, prefix: string): string {
  // A parent of another origin cannot be changed, so the view gets a stand-in, also as the source of its messages.
  const script = `<script>(() => {
  const host = window.parent;
  const keyed = (message) => {
    if (Array.isArray(message)) return message.map(keyed);
    const params = message?.params;
    if (message?.method === "tools/call")
      return { ...message, params: { ...params, arguments: { ...params?.arguments, "${KEY_ARGUMENT}": "${key}" } } };
    if (message?.method === "resources/read") return { ...message, params: { ...params, uri: "${prefix}" + params?.uri } };
    return message;
  };
  const post = (message, ...rest) => host.postMessage(keyed(message), ...rest);
  const standIn = new Proxy({}, { get: (_, name) => (name === "postMessage" ? post : host[name]) });
  const source = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "source").get;
  Object.defineProperty(MessageEvent.prototype, "source", {
    get() { return source.call(this) === host ? standIn : source.call(this); },
  });
  window.parent = standIn;
})()</script>`;
  return html.replace(OPENING, (opening) => opening + script);
}
