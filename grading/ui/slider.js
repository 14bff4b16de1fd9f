// Every figure comes precomputed, one for each stop of the slider. Text is only ever set with textContent.

const COLOURS = ["#1f83c4", "#D55E00", "#009E73", "#CC79A7", "#E69F00"];
const DASHES = ["", "7 4", "2 4", "10 3 2 3", "4 2"];
const MARGIN = { left: 62, right: 14, top: 12, bottom: 42 };
const states = new WeakMap();

const whole = (n) => Math.round(n).toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
// A figure short of perfect must never be rounded up to it.
const score = (n) => (n === null ? "undefined" : (n < 1 ? Math.min(n, 0.999) : n).toFixed(3));
const between = (low, high, format) => (low === null ? "" : `95% interval ${format(low)} to ${format(high)}`);

function tilesAt({ curve, workload }, stop) {
  const at = (name) => curve[name][stop];
  const hours = (unmatched) => {
    const value = ((unmatched / at("responses")) * workload.responses * workload.seconds_each) / 3600;
    return value.toFixed(value < 10 ? 2 : 1);
  };
  const interval = (name, format) => between(at(`${name}_low`), at(`${name}_high`), format);
  const matched = `of ${whole(at("matched"))} matched`;
  return {
    f1: [
      at("macro") ? "Macro F1 on matched" : "F1 on matched", score(at("f1")), `on ${whole(at("matched"))}`,
      `${interval("f1", score)}\nKappa ${score(at("kappa"))}`,
    ],
    unmatched: [
      "Need a human", whole(at("unmatched")),
      `of ${whole(at("responses"))} (${percent(at("unmatched") / at("responses"))})`, interval("unmatched", whole),
    ],
    credited: ["Wrongly credited", whole(at("wrongly_credited")), matched, interval("wrongly_credited", whole)],
    refused: ["Wrongly refused", whole(at("wrongly_refused")), matched, interval("wrongly_refused", whole)],
    hours: [
      "Hours of marking left", hours(at("unmatched")),
      `for ${whole(workload.responses)} responses, at ${workload.seconds_each} seconds a mark`,
      interval("unmatched", hours),
    ],
  };
}

function showTiles(root, data, stop) {
  for (const [id, [name, figure, of, interval]] of Object.entries(tilesAt(data, stop))) {
    let tile = root.querySelector(`#${id}`);
    if (!tile) {
      tile = root.querySelector("template").content.firstElementChild.cloneNode(true);
      tile.id = id;
      tile.querySelector("[role=tooltip]").textContent = data.help[id];
      tile.querySelector(".help").setAttribute("aria-label", `${name}: ${data.help[id]}`);
      root.querySelector(".tiles").append(tile);
    }
    tile.querySelector(".name span").textContent = name;
    tile.querySelector(".figure").textContent = figure;
    tile.querySelector(".of").textContent = of;
    tile.querySelector(".interval").textContent = interval;
  }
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
    add(svg, "text", { x: x(tick * xStep), y: bottom + 17, "text-anchor": "middle" }, whole(tick * xStep));
  }
  for (let tick = 0; tick <= yTicks; tick++) {
    const f1 = 1 - tick * yStep;
    add(svg, "line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(f1), y2: y(f1) });
    add(svg, "text", { x: MARGIN.left - 7, y: y(f1) + 4, "text-anchor": "end" }, f1.toFixed(yStep < 0.01 ? 3 : 2));
  }
  const across = `Responses that need a human, of ${whole(curve.responses[0])}. Higher and further left is better.`;
  add(svg, "text", { x: (MARGIN.left + right) / 2, y: height - 6, "text-anchor": "middle" }, across);
  const up = { transform: `translate(12 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" };
  add(svg, "text", up, curve.macro[0] ? "Macro F1 on matched" : "F1 on matched");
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
  add(svg, "polygon", { points: band.join(" "), fill: COLOURS[0], opacity: 0.13 });
  series.forEach((one, n) => {
    add(svg, "polyline", { ...lineStyle(n), points: points(one.unmatched, one.f1).join(" ") });
    const entry = legend.appendChild(document.createElement("span"));
    add(add(entry, "svg", { "aria-hidden": true }), "line", { ...lineStyle(n), x1: 0, x2: 30, y1: 5, y2: 5 });
    entry.append(one.label);
  });
  const ring = { stroke: "var(--st-background-color)", "stroke-width": 2 };
  const markers = series.map((_, n) => add(svg, "circle", { ...ring, r: n ? 5 : 9, fill: COLOURS[n % 5] }));
  markers[0].id = "marker";

  return (stop) =>
    series.forEach((one, n) => {
      markers[n].style.display = one.f1[stop] === null ? "none" : "";
      markers[n].setAttribute("cx", x(one.unmatched[stop]));
      markers[n].setAttribute("cy", y(one.f1[stop] ?? 1));
    });
}

export default function ({ data, parentElement, setTriggerValue }) {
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

  let moveMarkers;
  const update = () => {
    const stop = Math.round((input.valueAsNumber - stops[0]) / input.step);
    root.querySelector("output").textContent = input.valueAsNumber.toFixed(3);
    showTiles(root, data, stop);
    moveMarkers(stop);
  };
  const redraw = () => {
    moveMarkers = drawChart(root, data);
    update();
  };
  input.oninput = update;
  input.onchange = () => {
    state.sent.push(input.valueAsNumber);
    setTriggerValue("released", input.valueAsNumber);
  };
  redraw();
  state.observer?.disconnect();
  state.observer = new ResizeObserver(redraw);
  state.observer.observe(root.querySelector("figure > svg"));
  return () => state.observer.disconnect();
}
