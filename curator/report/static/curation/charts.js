// Shared chart helpers: axes that suit a column, the marks of a flagged value, and the frame.

const [FOREGROUND, MUTED, LINE, BACKGROUND, ACCENT, GOOD, ERROR] =
  "ink muted line card accent good error".split(" ").map((name) => `var(--${name})`);
const PLOT_STYLE = { fontFamily: "var(--sans)", fontSize: "11.5px", overflow: "visible" };

const SCALE_NOTES = { linear: "", log: ", log scale", symlog: ", log scale beyond zero" };

function formatTick(value) {
  const size = Math.abs(value);
  return d3
    .format(size && (size >= 1e6 || size < 1e-3) ? ".4~e" : ",.7~r")(value)
    .replace("e+", "e");
}

/** A logarithmic scale where the values span decades, else a linear one. */
function chooseScale(values, ticks = 5) {
  const domain = d3.extent(values);
  const sizes = Float64Array.from(values.filter(Boolean), Math.abs).sort();
  const [small, middle, large] = [0.05, 0.5, 1].map((fraction) =>
    d3.quantileSorted(sizes, fraction),
  );
  if (!(large > 30 * middle || (domain[0] > 0 && middle > 100 * small))) {
    if (domain[0] === domain[1])
      domain.splice(0, 2, ...[-1, 1].map((side) => domain[0] + side * (large / 50 || 1)));
    return { type: "linear", domain, ticks, tickFormat: formatTick };
  }
  const isLog = domain[0] > 0;
  const powers = d3.range(
    Math.ceil(Math.log10(isLog ? domain[0] : 3 * small)),
    Math.log10(large) + 1e-9,
  );
  const step = Math.ceil((powers.length * (domain[0] < 0 ? 2 : 1)) / ticks);
  const decades = powers
    .reverse()
    .filter((_, index) => index % step === 0)
    .map((power) => Number(`1e${power}`));
  const thirds = powers.length < 3 ? decades.flatMap((decade) => [0.3 * decade, 3 * decade]) : [];
  const marks = [
    0,
    ...new Set(thirds.map((tick) => Number(tick.toPrecision(1)))),
    ...decades,
    ...decades.map((decade) => -decade),
  ];
  return {
    ...(isLog ? { type: "log" } : { type: "symlog", constant: small }),
    domain,
    ticks: marks.filter((tick) => tick >= domain[0] && tick <= domain[1]),
    tickFormat: formatTick,
  };
}

function buildAxis(label, values, options) {
  const scale = chooseScale(values);
  return {
    ...scale,
    label: truncateLabel(label, 44) + SCALE_NOTES[scale.type],
    labelArrow: "none",
    inset: 12,
    ...options,
  };
}

/** A plot with two axes. Each is [label, the values that it must span]. */
function drawCartesianPlot(width, x, y, marks) {
  return Plot.plot({
    width,
    height: 240,
    marginLeft: 54,
    marginTop: 26,
    marginBottom: 38,
    style: PLOT_STYLE,
    x: buildAxis(...x, { labelAnchor: "center" }),
    y: buildAxis(...y, { grid: true, inset: 22 }),
    marks,
  });
}

const buildDotMark = (points, options) =>
  Plot.dot(points, { r: 2.4, fill: ACCENT, fillOpacity: 0.45, ...options });

/** A ringed point with words beside it, on the side where there is room. */
function buildCalloutMarks(point, text, color, { symbol = "diamond", below = false } = {}) {
  if (!point.every(Number.isFinite)) return [];
  const keepInside = (index, scales, values, dimensions, context, next) => {
    const group = next(index, scales, values, dimensions, context);
    const fraction = values.x[0] / dimensions.width;
    group.setAttribute(
      "text-anchor",
      fraction > 0.75 ? "end" : fraction < 0.3 ? "start" : "middle",
    );
    return group;
  };
  const textStyle = {
    fill: color,
    stroke: BACKGROUND,
    strokeWidth: 4,
    fontWeight: 700,
    render: keepInside,
  };
  return [
    Plot.dot([point], { symbol, r: 5.5, fill: color, stroke: BACKGROUND }),
    Plot.text([point], { text: [truncateText(text, 32)], dy: below ? 15 : -14, ...textStyle }),
  ];
}

/** A column's box plot on a scale of its own, with some values highlighted. */
function drawBoxPlot(width, column, highlighted) {
  const values = getSortedSample(column);
  const x = { ...chooseScale([...values, ...highlighted], 3), label: null, inset: 6, tickSize: 3 };
  const toPosition = Plot.scale({ x: { ...x, range: [0, 1], inset: 0 } }).apply;
  const [low, middle, high] = [0.25, 0.5, 0.75].map((fraction) =>
    d3.quantileSorted(values, fraction),
  );
  const whiskerLength = 1.5 * (toPosition(high) - toPosition(low));
  const isFar = (value) =>
    toPosition(value) < toPosition(low) - whiskerLength ||
    toPosition(value) > toPosition(high) + whiskerLength;
  const [first, last] = d3.extent(values.filter((value) => !isFar(value)));
  const far = d3.rollup(
    values.filter(isFar),
    (values) => values[0],
    (value) => Math.round(toPosition(value) * 150),
  );
  return Plot.plot({
    width,
    height: 47,
    marginTop: 9,
    marginBottom: 22,
    marginLeft: 10,
    marginRight: 14,
    style: { ...PLOT_STYLE, fontSize: "10px", color: MUTED },
    x,
    marks: [
      Plot.ruleY([0], { y: null, x1: first, x2: last, stroke: MUTED }),
      Plot.barX([0], {
        x1: low,
        x2: high,
        fill: "var(--box)",
        stroke: ACCENT,
        insetTop: 2,
        insetBottom: 2,
      }),
      Plot.tickX([middle], { stroke: ACCENT, strokeWidth: 2 }),
      Plot.dotX(far.values(), { r: 1.8, stroke: MUTED, strokeWidth: 1 }),
      Plot.dotX(highlighted, { symbol: "triangle", rotate: 180, r: 3, dy: -10, fill: ERROR }),
    ],
  });
}

/** Calls `draw(width)` at once, and again when the width or one of `inputs` changes. */
function Chart({ draw, label, inputs = [] }) {
  const containerRef = useRef();
  useLayoutEffect(() => {
    const element = containerRef.current;
    let drawnWidth;
    const redraw = () => {
      const width = element.clientWidth;
      if (width && width !== drawnWidth) element.replaceChildren(draw((drawnWidth = width)));
    };
    const observer = new ResizeObserver(() => requestAnimationFrame(redraw));
    redraw();
    observer.observe(element);
    return () => observer.disconnect();
  }, inputs);
  return html`<div class="plot" role="img" aria-label=${label} ref=${containerRef}></div>`;
}

function BoxPlotList({ shown, highlighted }) {
  const renderBoxPlot = (column) => {
    const marked = highlighted(column).filter(Number.isFinite);
    const draw = (width) => drawBoxPlot(width, column, marked);
    const { type } = chooseScale([...getSortedSample(column), ...marked]);
    return html`<div class="strip">
      <span>${splitUnit(getLabel(column)).join(" ").trim()}<span class="muted">${SCALE_NOTES[type]}</span></span>
      <${Chart} label="Box plot of ${getLabel(column)}" draw=${draw} />
    </div>`;
  };
  return html`<div class="strips">${shown.map(renderBoxPlot)}</div>`;
}

/** A colour bar through `colors`, with `labels` spread evenly under it. */
function ColorScale({ colors, labels }) {
  return html`<div class="color-scale">
    <div style="background: linear-gradient(to right, ${colors.join(", ")})"></div>
    ${labels.map((label) => html`<span>${label}</span>`)}
  </div>`;
}

const mixWithTransparent = (color, opacity) =>
  `color-mix(in srgb, ${color} ${100 * opacity}%, transparent)`;

function Figure({ title, caption, wide, children }) {
  return html`<figure class=${wide ? "wide" : ""}>
    <figcaption><b>${title}</b> ${caption}</figcaption>
    ${children}
  </figure>`;
}

/** Each bar is [label, its rows in the sample]. */
function Bars({ bars }) {
  const renderRow = ([label, count]) => {
    const fraction = count / rows.sample.length;
    return html`<tr>
      <td>${label}</td>
      <td><${Meter} fraction=${fraction} tone="info" /></td>
      <td class="num">${isSampled ? d3.format(".2~p")(fraction) : count.toLocaleString("en")}</td>
    </tr>`;
  };
  return html`<table class="bars">${bars.map(renderRow)}</table>`;
}

function Meter({ fraction, tone }) {
  return html`<span class="meter ${tone}"><span style="width: ${100 * fraction}%"></span></span>`;
}
