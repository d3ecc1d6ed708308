// Whatever came from the program or the domain goes into the page as a text node, and never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const isTeam = data.effectors > 1;

const spelled = (count) => count.toLocaleString("en");
const colourOf = (effector) => data.colours[effector % data.colours.length];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child) => child !== null && child !== undefined));
  return made;
}

const gloss = (meaning) => (meaning ? element("span", "meaning", meaning) : null);

// Black or white, whichever has more contrast with a CSS colour by WCAG's measure. That is never less than 4.5 to 1.
const inks = new Map();
function inkOn(colour) {
  if (!inks.has(colour)) {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.fillStyle = colour === "none" ? "transparent" : colour;
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255);
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const light = 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) > 0.179;
    inks.set(colour, { ink: light ? "#000" : "#fff", paper: light ? "#fff" : "#000", opaque: alpha === 1 });
  }
  return inks.get(colour);
}

function badge(effector) {
  const made = element("span", "badge", isTeam ? effector : "\u203a");
  Object.assign(made.style, { background: colourOf(effector), color: inkOn(colourOf(effector)).ink });
  return made;
}

// Scrolls a pane as little as it takes to show these children of it. If they do not all fit, the last one wins.
function reveal(pane, children, margin = 0) {
  for (const child of children) {
    const lowest = child.offsetTop + child.offsetHeight + margin - pane.clientHeight;
    pane.scrollTop = Math.min(Math.max(pane.scrollTop, lowest), child.offsetTop - margin);
  }
}
