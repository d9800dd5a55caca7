// A scatter plot of any two columns, in which a point opens its row.

const SCATTER_HEIGHT = 360; // pixels, as are the other sizes
const PICK_RADIUS = 24;
const MERGE_DISTANCE = 2; // points closer than this are drawn once
const MAX_IMMEDIATE_ROWS = 10_000; // with more, the plot waits so that the grid stays quick
const REDRAW_DELAY = 400; // milliseconds
const MAX_CATEGORY_TICKS = 12;

/** An axis for a column, with each row's value on it. Text is placed in sorted order. */
function buildScatterAxis(column, shownRows) {
  if (columns[column].numeric) {
    const values = shownRows.map((row) => getDecidedValue(row, column));
    return { values, buildOptions: (known) => buildAxis(getLabel(column), known) };
  }
  const values = shownRows.map((row) => getSortKeys(column)[indexByRow.get(row)]);
  const texts = new Map(values.map((rank, index) => [rank, getCell(shownRows[index], column)]));
  const buildOptions = (known, maxTickCount) => {
    const ranks = d3.sort(new Set(known));
    const step = Math.ceil(ranks.length / maxTickCount);
    return {
      domain: [ranks[0] - 0.5, ranks.at(-1) + 0.5],
      ticks: ranks.filter((_, index) => index % step === 0),
      tickFormat: (rank) => truncateText(texts.get(rank), 9),
      label: truncateLabel(getLabel(column), 56),
      labelArrow: "none",
    };
  };
  return { values, buildOptions };
}

/** One path of round dots, which stays quick where an element for each would not. */
function drawDots(points, color, diameter, opacity) {
  const distinct = new Map(
    points.map((point) => [
      Math.round(point.x / MERGE_DISTANCE) * SCATTER_HEIGHT + Math.round(point.y / MERGE_DISTANCE),
      point,
    ]),
  );
  const path = [...distinct.values()].map(({ x, y }) => `M${x.toFixed(1)},${y.toFixed(1)}h0`);
  return d3
    .create("svg:path")
    .attr("d", path.join(""))
    .attr(
      "style",
      `stroke: ${color}; stroke-width: ${diameter}; stroke-linecap: round; opacity: ${opacity}`,
    )
    .node();
}

/** Return the plot's element, and its points as {row, x, y} in pixels. */
function drawScatterPlot(width, shownRows, axisColumns) {
  const [x, y] = axisColumns.map((column) => buildScatterAxis(column, shownRows));
  const indices = d3
    .range(shownRows.length)
    .filter((index) => Number.isFinite(x.values[index] + y.values[index]));
  const buildOptions = (axis, maxTickCount) =>
    axis.buildOptions(
      indices.map((index) => axis.values[index]),
      maxTickCount,
    );
  if (!indices.length)
    return {
      element: d3.create("p").text("No row that is shown has both values.").node(),
      points: [],
    };
  const element = Plot.plot({
    width,
    height: SCATTER_HEIGHT,
    marginLeft: 70,
    marginTop: 26,
    marginBottom: 38,
    style: PLOT_STYLE,
    x: { ...buildOptions(x, Math.min(MAX_CATEGORY_TICKS, width / 90)), labelAnchor: "center" },
    y: { ...buildOptions(y, MAX_CATEGORY_TICKS), grid: true },
  });
  const [toX, toY] = ["x", "y"].map((name) => element.scale(name).apply);
  const points = indices.map((index) => ({
    row: shownRows[index],
    x: toX(x.values[index]),
    y: toY(y.values[index]),
  }));
  const isMarked = ({ row }) => flaggedRows.has(row);
  element.append(
    drawDots(
      points.filter((point) => !isMarked(point)),
      ACCENT,
      4.5,
      0.55,
    ),
  );
  element.append(drawDots(points.filter(isMarked), ERROR, 7, 0.9));
  return { element, points };
}

function findNearestPoint(points, [x, y]) {
  const getSquaredDistance = (point) => (point.x - x) ** 2 + (point.y - y) ** 2;
  const nearest = d3.least(points, getSquaredDistance);
  return nearest && getSquaredDistance(nearest) <= PICK_RADIUS ** 2 ? nearest : null;
}

/** `inputs`, or for a large table their last values that stayed the same for REDRAW_DELAY. */
function useDebouncedInputs(inputs) {
  const [settled, setSettled] = useState(inputs);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled(inputs), REDRAW_DELAY);
    return () => clearTimeout(timer);
  }, inputs);
  return rows.numbers.length > MAX_IMMEDIATE_ROWS ? settled : inputs;
}

function ScatterPlot(props) {
  const inputs = useDebouncedInputs([props.shownRows, props.axes, decisionsByKey]);
  const [shownRows, axes] = inputs;
  const [points, setPoints] = useState([]);
  const [hovered, setHovered] = useState(null);
  const draw = (width) => {
    const plot = drawScatterPlot(width, shownRows, axes);
    setPoints(plot.points);
    setHovered(null);
    return plot.element;
  };
  const findPoint = (event) => findNearestPoint(points, d3.pointer(event, event.currentTarget));
  const openPoint = (event) => {
    const point = findPoint(event);
    if (point) openRow(point.row, axes[1]);
  };
  const renderRing = (point) =>
    point && html`<span class="ring" style="left: ${point.x}px; top: ${point.y}px"></span>`;
  const describeRow = (row) =>
    [
      `Row ${row}`,
      getRowName(row),
      axes.map((column) => formatCellText(getDecidedCell(row, column))).join(", "),
    ]
      .filter(Boolean)
      .join(" · ");
  return html`<div class="scatter ${hovered ? "pointing" : ""}" onClick=${openPoint} onPointerMove=${(event) => setHovered(findPoint(event))} onPointerLeave=${() => setHovered(null)}>
      <${Chart} label="Scatter plot" draw=${draw} inputs=${inputs} />
      ${renderRing(hovered)}${renderRing(points.find(({ row }) => row === tableView.selected?.row))}
    </div>
    <p class="muted small readout">${hovered ? describeRow(hovered.row) : "Click a point to open its row. Larger red points are flagged rows."}</p>`;
}

function Scatter({ shownRows }) {
  const preferred = [...measuredColumns, ...columns.keys()];
  const y = roles.target ?? preferred[1] ?? 0;
  const axes = (tableView.axes ??= [preferred.find((column) => column !== y) ?? y, y]);
  const renderSelect = (name, side) => html`<label>${name} <select
    aria-label="${name} axis"
    value=${axes[side]}
    onChange=${({ target }) => updateTableView({ axes: axes.with(side, Number(target.value)) })}
  >${columns.map(({ label }, column) => html`<option value=${column}>${label}</option>`)}</select></label>`;
  return html`<figure>
    <figcaption class="axes"><b>Scatter plot of the rows shown</b>${["Horizontal", "Vertical"].map(renderSelect)}</figcaption>
    <${ScatterPlot} shownRows=${shownRows} axes=${axes} />
  </figure>`;
}
