// Builds elements. Text enters a page as text nodes only, never as markup.

export const byId = (id) => document.getElementById(id);

// So that `condition && child` can stand in a list of children.
export const present = (children) => children.flat(Infinity).filter((child) => (child ?? false) !== false);

export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    // The report's policy forbids style attributes, but not the style object.
    if (name === "style") for (const rule of Object.entries(value)) node.style.setProperty(...rule);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if ((value ?? false) !== false) node.setAttribute(name, value);
  }
  return node;
}

export function fill(node, ...children) {
  const fragment = new DocumentFragment();
  for (const child of present(children)) fragment.append(child);
  node.replaceChildren(fragment);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(setAttributes(document.createElement(tag), attributes), children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
