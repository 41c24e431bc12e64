// The files of this folder are joined into one script, so they share their top-level names.
// Text from rows reaches the page only through `el`, and so only as text.

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
function el(tag, attributes, ...children) {
  const element = ["svg", "path", "circle"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} id */
function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * @param {string} tone
 * @param {string} text
 */
function chip(tone, text) {
  return el("span", { class: `chip ${tone}` }, text);
}

/**
 * A panel whose content is made when it is first opened.
 * @param {Child[]} title
 * @param {() => Child[]} content
 */
function folded(title, content) {
  const details = /** @type {HTMLDetailsElement} */ (el("details", { class: "panel" }, el("summary", {}, ...title)));
  details.addEventListener("toggle", () => details.append(el("div", {}, ...content())), { once: true });
  return details;
}

/** The filters and the open case live in the address, so that a view can be linked to. */
function view() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * A link to the present view with some of its fields changed. An empty value removes a field.
 * @param {Record<string, string>} changes
 */
function linkTo(changes) {
  const next = view();
  for (const [name, value] of Object.entries(changes)) next.set(name, value);
  const kept = new URLSearchParams([...next].filter(([, value]) => value));
  return `#${kept.toString() || "all"}`;
}
