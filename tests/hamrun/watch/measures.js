// What test_layout.py measures in the page.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const box = (node) => node.getBoundingClientRect();

// Steps through the whole replay by its own button, and gathers the distinct things that `measure` lists.
window.throughout = (measure) => {
  const [found, scrubber] = [new Set(), document.getElementById("scrubber")];
  document.dispatchEvent(new KeyboardEvent("keydown", { key: "Home" }));
  for (let left = Number(scrubber.max); left; left--) {
    for (const each of measures[measure]()) found.add(each);
    document.getElementById("forward").click();
  }
  return [...found];
};

// How much of a node's height and width no ancestor, nor the window if `onScreen`, cuts off.
function shareInView(node, onScreen) {
  let { top, bottom, left, right } = box(node);
  const frames = onScreen ? [{ top: 0, bottom: innerHeight, left: 0, right: innerWidth }] : [];
  for (let above = node.parentElement; above; above = above.parentElement) {
    if (getComputedStyle(above).overflow !== "visible") frames.push(box(above));
  }
  for (const frame of frames) {
    [top, bottom] = [Math.max(top, frame.top), Math.min(bottom, frame.bottom)];
    [left, right] = [Math.max(left, frame.left), Math.min(right, frame.right)];
  }
  return (Math.max(bottom - top, 0) * Math.max(right - left, 0)) / (box(node).height * box(node).width);
}

// The luminance of CSS colours that are painted one over another, as WCAG 2 defines it.
const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
function luminance(colours) {
  for (const colour of ["white", ...colours]) {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
  }
  const linear = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => (byte < 11 ? byte / 3294.6 : ((byte + 14.025) / 269.025) ** 2.4));
  return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2];
}

function contrast(node) {
  const [style, grounds] = [getComputedStyle(node), []];
  for (let above = node; above; above = above.parentElement) grounds.unshift(getComputedStyle(above).backgroundColor);
  const isLabel = node instanceof SVGElement;
  if (isLabel) grounds.push(...[node.parentNode.firstChild, node.previousSibling].map((shape) => getComputedStyle(shape).fill));
  if (isLabel && style.stroke !== "none") grounds.push(style.stroke);
  const [ground, ink] = [luminance(grounds), luminance([...grounds, isLabel ? style.fill : style.color])];
  return (Math.max(ground, ink) + 0.05) / (Math.min(ground, ink) + 0.05);
}

const measures = {
  // The picture, the running line of the thread in focus, and the values.
  offScreen: () =>
    all("section").flatMap((side) => {
      const focus = side.querySelector(".thread.focus .badge, div.thread .badge").textContent;
      const line = all(".lit .badge", side).filter((badge) => badge.textContent === focus).map((badge) => badge.closest(".line"));
      const acts = side.querySelector(".thread.focus b, div.thread b");
      if (acts && !line.length) return ["no running line"];
      const needed = [...all(".stage > *, .row", side), ...line];
      return needed.filter((node) => !(shareInView(node, true) > 0.99)).map((node) => node.outerHTML.slice(0, 200));
    }),
  pageHeight: () => [document.documentElement.scrollHeight],
  frames: () => [JSON.stringify(all("header, nav, nav > *, #scrubber, footer, section, section > *, .source, .values, .thread").map((node) => {
    const { x, width, height } = box(node);
    return [x, width, height, node.offsetTop];
  }))],
  sideways: () =>
    all("html, body *")
      .filter((node) => node instanceof HTMLElement && node.tagName !== "SELECT" && node.clientWidth)
      .filter((node) => node.scrollWidth > node.clientWidth + 1 && getComputedStyle(node).textOverflow !== "ellipsis")
      .map((node) => node.outerHTML.slice(0, 200)),
  // A badge may be scrolled out of sight, but never cut or pushed out of its gutter.
  clippedBadges: () =>
    all(".badge")
      .filter((badge) => (shareInView(badge) > 0.01 && shareInView(badge) < 0.99) || box(badge).left < box(badge.parentNode).left)
      .map((badge) => badge.textContent),
  badgesMissing: () =>
    all("section").map((side) => {
      const counted = all(".source .badge", side).map((badge) => (badge.textContent[0] === "+" ? Number(badge.textContent) : 1));
      return all(".thread b", side).length - counted.reduce((sum, count) => sum + count, 0);
    }),
  faintText: () =>
    all("body *:not(script, option, [aria-disabled='true'], [aria-disabled='true'] *)")
      .filter((node) => [...node.childNodes].some((child) => child.data?.trim()) && node.checkVisibility() && contrast(node) < 4.5)
      .map((node) => `${node.textContent}: ${contrast(node)}`),
};
