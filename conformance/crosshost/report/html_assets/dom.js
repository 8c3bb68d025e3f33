/** An element from a name and its classes, as in "p.note". Strings go in as text; null and false are left out. */
export function make(selector, attributes, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children.filter(Boolean));
  return element;
}

export function button(selector, attributes, action, ...children) {
  const element = make(selector, { type: "button", ...attributes }, ...children);
  element.addEventListener("click", action);
  return element;
}

export const grouped = (number) => number.toLocaleString("en");
