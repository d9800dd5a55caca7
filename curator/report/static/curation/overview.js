// The table as a whole: box plots, correlations, clusters, detectors and missing values.

const MAX_PLOTTED_COLUMNS = 60;
const varyingColumns = measuredColumns
  .slice(0, 5 * MAX_PLOTTED_COLUMNS)
  .filter((column) => countDistinct(column) > 1);

const joinSentences = (...parts) => parts.filter(Boolean).join(" ");

function BoxPlots() {
  if (!varyingColumns.length) return null;
  const flaggedByColumn = d3.group(
    alarms.filter((finding) => finding.row && finding.column != null),
    (finding) => finding.column,
  );
  const highlighted = (column) =>
    (flaggedByColumn.get(column) ?? [])
      .slice(0, 100)
      .map((finding) => getFindingValues(finding).written);
  const caption = joinSentences(
    "Each box holds the middle half of the values.",
    "Circles lie over 1.5 boxes away, which is not a fault.",
    flaggedByColumn.size > 0 && "Triangles point to cells with an error or a warning.",
    measuredColumns.length > MAX_PLOTTED_COLUMNS &&
      `At most ${MAX_PLOTTED_COLUMNS} columns are drawn.`,
  );
  return html`<${Figure} wide title="The spread of each column" caption=${caption}>
    <${BoxPlotList} shown=${varyingColumns.slice(0, MAX_PLOTTED_COLUMNS)} highlighted=${highlighted} />
  <//>`;
}

/** The kept and unflagged rows of the sample, as positions in it in rising order of a column. */
const getRankOrder = memoize((column) => {
  const values = rows.sample.map((row) =>
    rows.kept[indexByRow.get(row)] && !isFlagged(row, column) ? getValue(row, column) : NaN,
  );
  const known = d3.range(values.length).filter((index) => Number.isFinite(values[index]));
  return { values, order: known.sort((first, second) => values[first] - values[second]) };
});

/** Centred ranks among the rows that have both columns; ties share their mean rank. */
function computePairedRanks(column, partner) {
  const { values, order } = getRankOrder(column);
  const partners = getRankOrder(partner).values;
  const shared = order.filter((index) => Number.isFinite(partners[index]));
  const ranks = new Float64Array(values.length);
  for (let start = 0, end = 0; start < shared.length; start = end) {
    while (end < shared.length && values[shared[end]] === values[shared[start]]) end++;
    for (let index = start; index < end; index++)
      ranks[shared[index]] = (start + end - shared.length) / 2;
  }
  return ranks;
}

function computeSpearman(first, second) {
  const [x, y] = [computePairedRanks(first, second), computePairedRanks(second, first)];
  const computeDotProduct = (left, right) =>
    left.reduce((sum, value, index) => sum + value * right[index], 0);
  return computeDotProduct(x, y) / Math.sqrt(computeDotProduct(x, x) * computeDotProduct(y, y));
}

/** A square of columns or detectors against each other, with its labels. */
function drawMatrix(width, labels, marks) {
  const names = labels.map((label) => truncateLabel(label, width < 400 ? 16 : 24));
  const fontSize = labels.length > 25 ? Math.min(10, width / 70) : 11.5;
  const margin = 12 + 0.6 * fontSize * d3.max(names, (name) => name.length);
  const side = Math.min(width - margin - 4, 58 * labels.length, 680);
  const scale = {
    type: "band",
    domain: d3.range(labels.length),
    tickFormat: (index) => names[index],
    tickSize: 0,
    padding: 0.04,
    label: null,
    round: false,
  };
  return Plot.plot({
    width: margin + side + 4,
    height: margin * 0.75 + side + 8,
    marginLeft: margin,
    marginBottom: margin * 0.75 + 4,
    marginTop: 4,
    marginRight: 4,
    style: { ...PLOT_STYLE, fontSize: `${fontSize}px` },
    x: { ...scale, tickRotate: -45, tickPadding: 6 },
    y: { ...scale, tickPadding: 6 },
    color: { type: "identity" },
    opacity: { type: "identity" },
    marks: marks(side / labels.length),
  });
}

function Correlations() {
  const ruleColumns = run.correlations
    .flatMap((rule) => rule.columns)
    .filter((column) => varyingColumns.includes(column));
  const shown = d3.sort([...new Set([...ruleColumns, ...varyingColumns])].slice(0, 50));
  if (shown.length < 2) return null;
  const pairs = d3
    .cross(shown.keys(), shown.keys())
    .filter(([x, y]) => x < y)
    .map(([x, y]) => ({ x, y, r: computeSpearman(shown[x], shown[y]) }))
    .filter(({ r }) => Number.isFinite(r));
  const expected = run.correlations.flatMap((rule) => {
    const [x, y] = d3.sort(rule.columns.map((column) => shown.indexOf(column)));
    const isBroken = groups.some((group) => group.rule === rule.rule && group.severity !== "info");
    const sign = { positive: "+", negative: "−", none: "0", related: "±" }[rule.expect];
    return x < 0 ? [] : { x, y, sign, color: isBroken ? ERROR : GOOD, isBroken };
  });
  const channels = { x: "x", y: "y" };
  const mirrored = { x: "y", y: "x" };
  const draw = (width) =>
    drawMatrix(width, shown.map(getLabel), (size) => [
      Plot.cell(pairs, {
        ...channels,
        fill: ({ r }) => (r < 0 ? "var(--series-2)" : "var(--series-1)"),
        fillOpacity: ({ r }) => 0.04 + 0.66 * Math.abs(r),
        title: ({ x, y, r }) => `${getLabel(shown[x])} and ${getLabel(shown[y])}: ${r.toFixed(2)}`,
      }),
      Plot.text(pairs, {
        ...channels,
        text: ({ r }) => (size > 33 ? d3.format(".2f")(r) : r < -0.2 ? "−" : ""),
        pointerEvents: "none",
      }),
      [channels, mirrored].map((position) =>
        Plot.cell(expected, { ...position, stroke: "color", strokeWidth: 2 }),
      ),
      Plot.text(expected, {
        ...mirrored,
        text: (pair) => pair.sign + (pair.isBroken ? "✕" : ""),
        fill: "color",
        fontWeight: 700,
        fontSize: Math.min(18, size * 0.7),
      }),
    ]);
  const caption = joinSentences(
    "Spearman's coefficient, without rejected rows and flagged cells.",
    "Blue pairs rise together; orange ones, with a minus, move oppositely.",
    expected.length > 0 && "A framed pair has a rule, whose expected sign is across the diagonal.",
    expected.some((pair) => pair.isBroken) && "✕ marks a rule that rows contradict.",
  );
  const scaleColors = [
    mixWithTransparent("var(--series-2)", 0.7),
    "transparent",
    mixWithTransparent("var(--series-1)", 0.7),
  ];
  return html`<${Figure} wide=${shown.length > 9} title="Correlations" caption=${caption}>
    ${renderChart("Correlation map", draw)}
    <${ColorScale} colors=${scaleColors} labels=${["−1", "0", "+1"]} />
  <//>`;
}

const getClusterEmbedding = memoize((clusters) => computeTsne(clusters.descriptors));

function Clusters() {
  const { clusters } = run;
  if (!clusters || clusters.rows.length < 10) return null;
  const outlierRows = new Set(
    findings
      .filter((finding) => finding.group.rule === "similar-samples")
      .map((finding) => finding.row),
  );
  const points = getClusterEmbedding(clusters);
  const renderPanel = (title, labels, color, scale) => {
    const draw = (width) =>
      Plot.plot({
        width,
        height: Math.min(340, width),
        margin: 2,
        inset: 14,
        style: PLOT_STYLE,
        x: { axis: null },
        y: { axis: null },
        color: { type: "identity" },
        marks: [
          Plot.frame({ stroke: LINE, rx: 6 }),
          Plot.dot(
            points.filter((_, index) => outlierRows.has(clusters.rows[index])),
            { r: 8, stroke: FOREGROUND, strokeWidth: 1 },
          ),
          Plot.text(points, {
            text: labels.map((label) => (label < 0 ? "·" : String(label + 1))),
            fill: labels.map(color),
            fontWeight: 700,
            fontSize: points.length > 200 ? 9.5 : 12,
            title: clusters.rows.map((row) => `Row ${row} ${getRowName(row)}`),
          }),
        ],
      });
    return html`<div><p class="small">${title}</p>${renderChart(title, draw)}${scale}</div>`;
  };
  const getCategoricalColor = (label) => `var(--series-${(Math.max(label, 0) % 8) + 1})`;
  const getSequentialColor = (label) => {
    const fraction = Math.max(label, 0) / (d3.max(clusters.byTarget) || 1);
    return `color-mix(in oklch, var(--series-2) ${100 * fraction}%, var(--series-1))`;
  };
  const target = columns[roles.target];
  const renderTargetPanel = () =>
    target.numeric
      ? renderPanel(
          `Clusters of ${target.label}, 1 the lowest`,
          clusters.byTarget,
          getSequentialColor,
          html`<${ColorScale} colors=${d3.range(d3.max(clusters.byTarget) + 1).map(getSequentialColor)} labels=${["lowest", "highest"]} />`,
        )
      : renderPanel(
          `${target.label}: ${formatClassLegend(clusters)}`,
          clusters.byTarget,
          getCategoricalColor,
        );
  const caption = joinSentences(
    "A t-SNE map: neighbours have similar descriptors, and each digit is a row's cluster.",
    outlierRows.size > 0 && "Ringed rows are unlike their peers.",
    clusters.rows.length < clusters.of && `${clusters.rows.length} rows were drawn at random.`,
  );
  const hasTarget = Boolean(target && clusters.byTarget);
  return html`<${Figure} wide=${hasTarget} title="Similar samples" caption=${caption}>
    <div class="panels">
      ${renderPanel("Clusters of the descriptors", clusters.byDescriptors, getCategoricalColor)}
      ${hasTarget && renderTargetPanel()}
    </div>
  <//>`;
}

function formatClassLegend({ rows: mapped, byTarget }) {
  const named = mapped.map((row, index) => [byTarget[index] + 1, getCell(row, roles.target)]);
  const names = d3.sort(
    new Map(named.filter(([digit, name]) => digit && name)),
    ([digit]) => digit,
  );
  return truncateText(names.map((pair) => pair.join(" ")).join(", "), 200);
}

function DetectorAgreement() {
  const names = [...new Set(run.agreement.map(([name]) => name))];
  if (names.length < 2) return null;
  const cells = run.agreement.map(([first, second, count]) => ({
    x: names.indexOf(first),
    y: names.indexOf(second),
    count,
  }));
  const marked = cells.filter(({ x, y }) => x === y).map(({ count }) => count);
  const lower = cells.filter(({ x, y }) => x <= y);
  const draw = (width) =>
    drawMatrix(
      width,
      names.map((name) => run.detectors[name] ?? name.replaceAll("-", " ")),
      () => [
        Plot.cell(lower, {
          x: "x",
          y: "y",
          fill: ({ x, y }) => (x === y ? MUTED : ACCENT),
          fillOpacity: ({ x, y, count }) =>
            x === y ? 0.2 : 0.04 + (0.6 * count) / Math.min(marked[x], marked[y]),
        }),
        Plot.text(lower, { x: "x", y: "y", text: ({ count }) => count.toLocaleString("en") }),
      ],
    );
  const caption = joinSentences(
    "The rows that both methods mark; the diagonal has each one's total.",
    "A row that several mark deserves a second look.",
  );
  return html`<${Figure} title="Agreement between the detectors" caption=${caption}>
    ${renderChart("Rows marked by each pair of detectors", draw)}
    <${ColorScale} colors=${[0.04, 0.64].map((opacity) => mixWithTransparent(ACCENT, opacity))} labels=${["none shared", "all of the fewer"]} />
  <//>`;
}

function MissingValues() {
  const countMissing = (column) =>
    columns[column].measured
      ? rows.sample.length - getSortedSample(column).length
      : d3.sum(rows.sample, (row) => !getCell(row, column).trim());
  const missingCounts = d3.sort(
    columns.map((_, column) => [column, countMissing(column)]).filter(([, count]) => count),
    ([, count]) => -count,
  );
  const caption = missingCounts.length
    ? `Cells that are empty or, among numbers, not one: in ${formatCount(missingCounts.length, "column")}.`
    : "None: every cell has a value.";
  return html`<${Figure} title="Missing values" caption=${caption}>
    <${Bars} bars=${missingCounts.slice(0, 12).map(([column, count]) => [getLabel(column), count])} />
  <//>`;
}

function Overview() {
  const sample = `${formatCount(rows.sample.length, "row")} drawn at random`;
  const basis = `The spreads, correlations and missing values are those of ${sample}.`;
  return html`
    ${isSampled && html`<p class="muted wide">${basis}</p>`}
    <${BoxPlots} /><${Clusters} /><${Correlations} /><${DetectorAgreement} /><${MissingValues} />`;
}
