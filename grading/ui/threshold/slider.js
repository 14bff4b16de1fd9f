// Every figure comes precomputed, one for each stop of the slider. Text is only ever set with textContent.

const COLOURS = ["var(--sm-accent)", "#D55E00", "#009E73", "#CC79A7", "#E69F00"];
const DASHES = ["", "7 4", "2 4", "10 3 2 3", "4 2"];
const MARGIN = { left: 68, right: 18, top: 14, bottom: 48 };
const states = new WeakMap();

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
// A figure short of perfect must never be rounded up to it.
const score = (n) => (n === null ? "not known" : (n < 1 ? Math.min(n, 0.999) : n).toFixed(3));
const between = (low, high, format) => (low === null ? "" : `95% interval ${format(low)} to ${format(high)}`);
const AGREEMENT = "Agreement with people (1 is perfect)";

function tilesAt({ curve, workload }, stop) {
  const at = (name) => curve[name][stop];
  const hours = (unmatched) => {
    const value = ((unmatched / at("responses")) * workload.responses * workload.seconds_each) / 3600;
    return value.toFixed(value < 10 ? 2 : 1);
  };
  const interval = (name, format) => between(at(`${name}_low`), at(`${name}_high`), format);
  const matched = `${whole(at("matched"))} machine-scored`;
  return {
    unmatched: [
      "Need a human", whole(at("unmatched")),
      `of ${whole(at("responses"))} (${percent(at("unmatched") / at("responses"))})`, interval("unmatched", whole),
    ],
    hours: [
      "Hours of marking left", hours(at("unmatched")),
      `of ${hours(at("responses"))}, for ${whole(workload.responses)} responses`,
      `${interval("unmatched", hours)}, at ${workload.seconds_each} s a mark`,
    ],
    credited: ["Wrongly credited", whole(at("wrongly_credited")), `of ${matched}`, interval("wrongly_credited", whole)],
    refused: ["Wrongly refused", whole(at("wrongly_refused")), `of ${matched}`, interval("wrongly_refused", whole)],
    f1: [
      AGREEMENT, score(at("f1")), `on ${matched}`,
      [interval("f1", score), `Allowing for lucky guesses: ${score(at("kappa"))}`].filter(Boolean).join(". "),
    ],
  };
}

function addTile(root, id, help) {
  const tile = root.querySelector("template").content.firstElementChild.cloneNode(true);
  const [name, button, tip] = [".name", "button", "[role=tooltip]"].map((part) => tile.querySelector(part));
  [tile.id, name.id, button.id, tip.id] = [id, `${id}-name`, `${id}-about`, `${id}-tip`];
  tip.textContent = help;
  tile.setAttribute("aria-labelledby", name.id);
  button.setAttribute("aria-labelledby", `${button.id} ${name.id}`);
  button.setAttribute("aria-describedby", tip.id);
  button.addEventListener("keydown", (event) => (tip.hidden ||= event.key === "Escape"));
  for (const type of ["blur", "pointerenter", "click"]) button.addEventListener(type, () => (tip.hidden = false));
  return root.querySelector(".tiles").appendChild(tile);
}

// Most steps of a drag change few of the figures, and a text that is set is laid out again even if it is the same.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Finds the tiles once, and returns a function that fills them and sums them up for a screen reader.
function prepareTiles(root, data) {
  const places = Object.keys(tilesAt(data, 0)).map((id) => {
    const tile = root.querySelector(`#${id}`) ?? addTile(root, id, data.help[id]);
    return tile.querySelectorAll(".name, .figure, .of, .interval");
  });
  return (stop) => {
    const tiles = tilesAt(data, stop);
    Object.values(tiles).forEach((texts, n) => texts.forEach((text, part) => write(places[n][part], text)));
    return [tiles.unmatched, tiles.credited, tiles.refused].map((texts) => texts.slice(0, 3).join(" ")).join(". ");
  };
}

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function roundStep(span) {
  const power = 10 ** Math.floor(Math.log10(span / 5));
  return power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= 6);
}

const lineStyle = (n) => ({ class: "line", stroke: COLOURS[n % 5], "stroke-dasharray": DASHES[n % 5] });

function drawAxes(svg, series, curve) {
  const { width, height } = svg.getBoundingClientRect();
  const most = Math.max(5, ...series.flatMap((one) => one.unmatched));
  const least = Math.min(0.99, ...[...series.flatMap((one) => one.f1), ...curve.f1_low].filter((n) => n !== null));
  const [xStep, yStep] = [roundStep(most), roundStep(1 - least)];
  const [xTicks, yTicks] = [Math.ceil(most / xStep), Math.ceil((1 - least) / yStep - 1e-9)];
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const x = (n) => MARGIN.left + ((right - MARGIN.left) * n) / (xTicks * xStep);
  const y = (f1) => MARGIN.top + ((bottom - MARGIN.top) * (1 - f1)) / (yTicks * yStep);

  for (let tick = 0; tick <= xTicks; tick++) {
    add(svg, "text", { x: x(tick * xStep), y: bottom + 20, "text-anchor": "middle" }, whole(tick * xStep));
  }
  for (let tick = 0; tick <= yTicks; tick++) {
    const f1 = 1 - tick * yStep;
    add(svg, "line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(f1), y2: y(f1) });
    add(svg, "text", { x: MARGIN.left - 7, y: y(f1) + 5, "text-anchor": "end" }, f1.toFixed(yStep < 0.01 ? 3 : 2));
  }
  const across = `Responses that need a human, of ${whole(curve.responses[0])}. Higher and further left is better.`;
  add(svg, "text", { x: (MARGIN.left + right) / 2, y: height - 6, "text-anchor": "middle" }, across);
  const up = { transform: `translate(13 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" };
  add(svg, "text", up, AGREEMENT);
  return { x, y };
}

// Draws what does not move, and returns a function that moves the markers.
function drawChart(root, { curve, overlays, label }) {
  const [svg, legend] = [root.querySelector("figure > svg"), root.querySelector("figcaption")];
  svg.replaceChildren();
  legend.replaceChildren();
  const series = [{ label: `${label} (shaded: 95% interval)`, unmatched: curve.unmatched, f1: curve.f1 }, ...overlays];
  const { x, y } = drawAxes(svg, series, curve);
  const points = (unmatched, f1) => f1.flatMap((n, stop) => (n === null ? [] : `${x(unmatched[stop])},${y(n)}`));

  const band = [...points(curve.unmatched, curve.f1_high), ...points(curve.unmatched, curve.f1_low).reverse()];
  add(svg, "polygon", { points: band.join(" "), fill: COLOURS[0], opacity: 0.16 });
  series.forEach((one, n) => {
    add(svg, "polyline", { ...lineStyle(n), points: points(one.unmatched, one.f1).join(" ") });
    const entry = legend.appendChild(document.createElement("span"));
    add(add(entry, "svg", { "aria-hidden": true }), "line", { ...lineStyle(n), x1: 0, x2: 30, y1: 5, y2: 5 });
    entry.append(one.label);
  });
  const ring = { stroke: "var(--st-background-color)", "stroke-width": 2 };
  const markers = series.map((_, n) => add(svg, "circle", { ...ring, r: n ? 6 : 10, fill: COLOURS[n % 5] }));
  markers[0].id = "marker";

  return (stop) =>
    series.forEach((one, n) => {
      markers[n].style.display = one.f1[stop] === null ? "none" : "";
      markers[n].setAttribute("cx", x(one.unmatched[stop]));
      markers[n].setAttribute("cy", y(one.f1[stop] ?? 1));
    });
}

function columnsOf(json) {
  const { index, data } = JSON.parse(json);
  return Object.fromEntries(index.map((name, at) => [name, data[at]]));
}

export default function ({ data: sent, parentElement, setTriggerValue }) {
  const overlays = sent.overlays.map(({ label, curve }) => ({ label, ...columnsOf(curve) }));
  const data = { ...sent, curve: columnsOf(sent.curve), overlays };
  const root = parentElement.querySelector(".root");
  const input = root.querySelector("input");
  const stops = data.curve.threshold;
  const state = states.get(root) ?? { sent: [] };
  states.set(root, state);

  input.min = stops[0];
  input.max = stops.at(-1);
  // Python echoes what was sent to it, perhaps after the slider has moved on. Only its own changes move it.
  const echo = state.sent.indexOf(data.threshold);
  if (echo >= 0) state.sent.splice(0, echo + 1);
  else if (data.threshold !== state.received) input.value = data.threshold;
  state.received = data.threshold;
  root.querySelector("#measure").textContent = data.measure;

  const [output, fillTiles] = [root.querySelector("#value"), prepareTiles(root, data)];
  let moveMarkers;
  const update = () => {
    const stop = Math.round((input.valueAsNumber - stops[0]) / input.step);
    const value = input.valueAsNumber.toFixed(3);
    write(output, value);
    input.style.setProperty("--filled", stop / (stops.length - 1));
    input.setAttribute("aria-valuetext", `${value}. ${fillTiles(stop)}`);
    moveMarkers?.(stop);
  };
  const send = () => {
    state.isHeld = false;
    state.sent.push(input.valueAsNumber);
    setTriggerValue("released", input.valueAsNumber);
  };
  input.oninput = update;
  // A key that is held down is a drag too: Python hears of it when it ends.
  input.onkeydown = (event) => {
    state.isHeld ||= event.repeat && /^(Arrow|Page)/.test(event.key);
  };
  input.onkeyup = input.onblur = () => {
    if (state.isHeld) send();
  };
  input.onchange = () => {
    if (!state.isHeld) send();
  };
  update();

  // An observer also reports the first size, before the next paint.
  state.observer?.disconnect();
  state.observer = new ResizeObserver(() => {
    moveMarkers = drawChart(root, data);
    update();
  });
  state.observer.observe(root.querySelector("figure > svg"));
  return () => state.observer.disconnect();
}
