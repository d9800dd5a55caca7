// Evidence from the other rows: the most similar ones, or a whole column.

function drawHistogram(width, label, values, highlighted, limits, buildMarks) {
  const x = buildAxis(label, [...values, ...highlighted.filter(Number.isFinite)], {
    labelAnchor: "center",
  });
  const { apply, invert } = Plot.scale({ x: { ...x, range: [0, 40], inset: 0 } });
  const bins = d3.rollups(
    values,
    (members) => members.length,
    (value) => Math.min(Math.floor(apply(value)), 39),
  );
  const top = d3.max(bins, ([, count]) => count);
  const bars = {
    x1: ([index]) => invert(index),
    x2: ([index]) => invert(index + 1),
    y: ([, count]) => count,
  };
  const inView = limits.filter((end) => end != null && end >= x.domain[0] && end <= x.domain[1]);
  return Plot.plot({
    width,
    height: 220,
    marginLeft: 54,
    marginTop: 26,
    marginBottom: 38,
    style: PLOT_STYLE,
    x,
    y: {
      label: "rows",
      labelArrow: "none",
      type: "sqrt",
      domain: [0, top * 1.5],
      ticks: 3,
      tickFormat: (count) => (count % 1 ? "" : formatTick(count)),
    },
    marks: [
      Plot.rectY(bins, {
        ...bars,
        fill: ACCENT,
        fillOpacity: 0.55,
        insetLeft: 0.5,
        insetRight: 0.5,
      }),
      Plot.ruleX(inView, { stroke: FOREGROUND, strokeDasharray: "5 4" }),
      Plot.ruleX(highlighted.slice(0, 1), { stroke: ERROR, y1: 0, y2: top * 1.3 }),
      buildMarks(top * 1.3),
    ],
  });
}

function buildSimilarRowEvidence(finding) {
  const { row, column } = finding;
  if (!row || !columns[column]?.measured) return null;
  const others = finding.rows
    .filter((other) => Number.isFinite(getValue(other, column)))
    .slice(0, 8);
  const { written, proposed } = getFindingValues(finding);
  if (!others.length || !Number.isFinite(written)) return null;
  const points = others.map((other, index) => [getValue(other, column), -1.5 - index]);
  const names = new Map([[0, row], ...points.map(([, y], index) => [y, others[index]])]);
  const draw = (width) =>
    Plot.plot({
      width,
      height: 110 + 18 * others.length,
      marginLeft: 72,
      marginBottom: 38,
      style: PLOT_STYLE,
      x: buildAxis(
        getLabel(column),
        [written, proposed, ...points.map(([x]) => x)].filter(Number.isFinite),
        { labelAnchor: "center" },
      ),
      y: {
        ticks: [...names.keys()],
        tickFormat: (y) => `row ${names.get(y)}`,
        grid: true,
        inset: 12,
      },
      marks: [
        buildDotMark(points, { r: 3.5, fillOpacity: 1 }),
        buildCorrectionMarks(finding, (value) => [value, 0]),
      ],
    });
  const title = "Beside the rows that it is compared with";
  return { title, picture: renderChart(title, draw), rows: others };
}

function buildHistogramEvidence(finding) {
  const { column } = finding;
  if (!columns[column]?.measured || !getSortedSample(column).length) return null;
  const { written, proposed } = getFindingValues(finding);
  const draw = (width) =>
    drawHistogram(
      width,
      getLabel(column),
      getSortedSample(column),
      [written, proposed],
      columns[column].allowed,
      (top) => buildCorrectionMarks(finding, (value) => [value, top]),
    );
  const title = finding.row ? "The value in its column" : "The column's values";
  return { title, picture: renderChart(title, draw) };
}

function buildBoxPlotEvidence(finding) {
  const shown = finding.columns.filter(
    (column) => columns[column].measured && getSortedSample(column).length,
  );
  if (!finding.row || finding.column != null || !shown.length) return null;
  return {
    title: "The row in the columns concerned",
    caption: "Triangles point to this row; each box holds the middle half of its column.",
    picture: html`<${BoxPlotList} shown=${shown.slice(0, 5)} highlighted=${(column) => [getValue(finding.row, column)]} />`,
  };
}

/** Rows in order of how many pairs of letters their cell shares with a text. */
function rankRowsByText(text, column, candidates) {
  const getBigrams = (value) => new Set(d3.pairs(`^${value}$`, (first, other) => first + other));
  const targetBigrams = getBigrams(text);
  const getSimilarity = memoize((other) => {
    const pairs = getBigrams(other);
    return d3.sum(pairs, (pair) => targetBigrams.has(pair)) / (pairs.size + targetBigrams.size);
  });
  const similarRows = candidates.filter((row) => getSimilarity(getCell(row, column)) > 0.15);
  return d3.sort(similarRows, (row) => -getSimilarity(getCell(row, column)));
}

function buildSimilarFormulaEvidence(finding) {
  if (finding.group.rule !== "cell-finder" || roles.formula == null) return null;
  const others = rows.numbers.filter((row) => row !== finding.row);
  const similarRows = rankRowsByText(getCell(finding.row, roles.formula), roles.formula, others);
  const evidence = buildSimilarRowEvidence({ ...finding, rows: similarRows });
  return evidence && { ...evidence, title: "Beside the rows with the most similar formulas" };
}

function buildCategoryEvidence(finding) {
  const { row, column } = finding;
  if (!row || column == null || columns[column].formula) return null;
  const counts = d3.rollup(
    rows.sample,
    (members) => members.length,
    (sampleRow) => getCell(sampleRow, column).trim(),
  );
  if (counts.size > rows.sample.length / 3) return null;
  const text = getCell(row, column).trim();
  const commonest = d3.sort(counts.keys(), (label) => -counts.get(label)).slice(0, 6);
  const labels = [...new Set([...commonest, finding.suggestion ?? text, text])];
  const bars = labels.map((label) => [
    label === text ? html`<mark>${formatCellText(label)}</mark>` : formatCellText(label),
    counts.get(label) ?? 0,
  ]);
  return { title: `Rows by ${getLabel(column)}`, picture: html`<${Bars} bars=${bars} />` };
}

/** For a cell of text, other spellings that are not flagged. */
function buildSpellingEvidence({ row, column = roles.formula, rows: named, suggestion }) {
  if (!row || column == null || named.length) return null;
  const text = getCell(row, column);
  const unflaggedRows = rows.numbers.filter(
    (candidate) => getCell(candidate, column) !== text && !isFlagged(candidate, column),
  );
  const spellings = d3.rollup(
    unflaggedRows,
    ([first]) => first,
    (candidate) => getCell(candidate, column),
  );
  return { rows: rankRowsByText(suggestion ?? text, column, [...spellings.values()]) };
}
