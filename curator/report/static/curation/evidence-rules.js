// Evidence from a relation between columns: an equation, a series, a correlation.

function buildEquationEvidence(finding) {
  const [written, computed] = rows.sides[finding.group.rule] ?? [];
  const getPoint = (index) => [computed[index] ?? NaN, written[index] ?? NaN];
  if (!written || finding.new != null || !isPoint(getPoint(indexByRow.get(finding.row))))
    return null;
  const { left, right, unit } = run.equations[finding.group.rule];
  const findingPoint = getPoint(indexByRow.get(finding.row));
  const all = d3.range(written.length).map(getPoint).filter(isPoint);
  const [low, high] = d3.extent(all, ([x]) => x);
  if (low === high) {
    const draw = (width) =>
      drawHistogram(
        width,
        left,
        all.map(([, y]) => y),
        [findingPoint[1], low],
        [low],
        (top) =>
          buildCalloutMarks(
            [findingPoint[1], top],
            `this row: ${d3.format(".4~g")(findingPoint[1])}`,
            ERROR,
          ),
      );
    return {
      title: `${left} in the table`,
      caption: "The dashed line is the rule's limit.",
      picture: renderChart(left, draw),
    };
  }
  // A small gap would be lost on the diagonal, so it is drawn as a difference.
  const gap = Math.abs(findingPoint[1] - findingPoint[0]);
  const isSmall = gap < 0.05 * Math.abs(findingPoint[0]);
  const isNear = ([x, y]) =>
    isSmall
      ? Math.abs(y - x) <= 5 * gap
      : Math.max(Math.abs(x - findingPoint[0]), Math.abs(y - findingPoint[1])) <= 5 * gap;
  const toPlotPoint = ([x, y]) => [x, isSmall ? y - x : y];
  const near = all.filter(isNear).length > 10 ? all.filter(isNear) : all;
  const points = [...downsamplePoints(near), findingPoint].map(toPlotPoint);
  const xs = isSmall ? points.map(([x]) => x) : points.flat();
  const ys = isSmall ? [0, ...points.map(([, y]) => y)] : xs;
  const draw = (width) =>
    drawCartesianPlot(
      width,
      [`computed: ${right}${unit ? ` (${unit})` : ""}`, xs],
      [isSmall ? `written − computed: ${left}` : `written: ${left}`, ys],
      [
        Plot.line(
          d3.extent(xs).map((x) => toPlotPoint([x, x])),
          { stroke: MUTED, strokeWidth: 1 },
        ),
        buildDotMark(points),
        buildCalloutMarks(toPlotPoint(findingPoint), `row ${finding.row}`, ERROR),
      ],
    );
  const title = "Written against computed";
  return {
    title,
    caption: "Each dot is a row. On the line the two sides are equal.",
    picture: renderChart(title, draw),
  };
}

/** The rows of the same material and source, and the column that was varied among them. */
function findSeries(finding) {
  const { row, column, group } = finding;
  const declared =
    run.series.find((series) => series.rule === group.rule) ??
    run.series.find((series) => series.columns.includes(column));
  const keyColumns = declared?.by ?? (roles.formula == null ? [] : [roles.formula, roles.source]);
  if (!declared && !keyColumns.length) return {};
  const isInSeries = (other) =>
    keyColumns.every((key) => getCell(other, key) === getCell(row, key));
  const seriesRows = rows.numbers.filter(
    (other) => other === row || (isInSeries(other) && Number.isFinite(getValue(other, column))),
  );
  if (seriesRows.length < 3) return {};
  const isVaried = (other) =>
    countDistinct(other) < Math.min(countDistinct(column), rows.sample.length / 2) &&
    new Set(seriesRows.map((seriesRow) => getValue(seriesRow, other))).size >=
      0.8 * seriesRows.length;
  return {
    seriesRows,
    along: declared?.along ?? d3.least(measuredColumns.filter(isVaried), countDistinct),
  };
}

function buildSeriesEvidence(finding) {
  const rule = run.series.find((series) => series.rule === finding.group.rule);
  const { row, column = rule?.columns[0] } = finding;
  const { seriesRows, along } =
    columns[column]?.measured && row ? findSeries({ ...finding, column }) : {};
  if (along == null || along === column || !Number.isFinite(getValue(row, along))) return null;
  const x = getValue(row, along);
  const others = seriesRows.filter((seriesRow) => seriesRow !== row);
  const points = d3.sort(
    others
      .map((seriesRow) => [getValue(seriesRow, along), getValue(seriesRow, column)])
      .filter(isPoint),
    ([x]) => x,
  );
  const { written, proposed } = getFindingValues({ ...finding, column });
  const ys = [...points.map(([, y]) => y), written, proposed].filter(Number.isFinite);
  const isOneCurve = new Set(points.map(([x]) => x)).size === points.length;
  const draw = (width) =>
    drawCartesianPlot(
      width,
      [getLabel(along), [x, ...points.map(([x]) => x)]],
      [getLabel(column), ys],
      [
        isOneCurve ? Plot.line(points, { stroke: ACCENT, strokeOpacity: 0.4 }) : null,
        buildDotMark(downsamplePoints(points), { r: 3.2, fillOpacity: 1 }),
        buildCorrectionMarks({ ...finding, column }, (value) => [x, value]),
      ],
    );
  const nearest = d3.sort(others, (seriesRow) => Math.abs(getValue(seriesRow, along) - x));
  const caption = `${isSampled ? "Some" : "The"} other rows of the same sample, along ${getLabel(along)}.`;
  return { title: "In its series", caption, picture: renderChart(caption, draw), rows: nearest };
}

function buildCorrelationEvidence(finding) {
  const rule = run.correlations.find((correlation) => correlation.rule === finding.group.rule);
  if (!rule) return null;
  const getPoint = (row) => rule.columns.map((column) => getValue(row, column));
  const named = [finding.row ?? [], finding.rows].flat().map(getPoint).filter(isPoint);
  const points = [...downsamplePoints(rows.sample.map(getPoint).filter(isPoint)), ...named];
  const [x, y] = rule.columns.map((column, side) => [
    getLabel(column),
    points.map((point) => point[side]),
  ]);
  const draw = (width) =>
    drawCartesianPlot(width, x, y, [
      buildDotMark(points),
      buildDotMark(named, { symbol: "diamond", r: 4, fill: ERROR, fillOpacity: 1 }),
      finding.row ? buildCalloutMarks(getPoint(finding.row), `row ${finding.row}`, ERROR) : null,
    ]);
  const caption = `The rule expects: ${rule.expect}.${named.length ? " Diamonds contradict it." : ""}`;
  return { title: "The two columns", caption, picture: renderChart(caption, draw) };
}

/** A statistic names the columns that it went by: the first is the other axis. */
function buildPredictorEvidence(finding) {
  const { row, column } = finding;
  const evidence = finding.columns.filter(
    (other) => columns[other].measured && Number.isFinite(getValue(row, other)),
  );
  if (finding.group.stage !== "sample" || !columns[column]?.measured || !evidence.length)
    return null;
  const others = rows.numbers.filter(
    (other) => other !== row && Number.isFinite(getValue(other, column)),
  );
  const getRank = (other, predictor) =>
    d3.bisect(getSortedSample(predictor), getValue(other, predictor));
  const nearest = d3.sort(
    others.filter((other) =>
      evidence.every((predictor) => Number.isFinite(getValue(other, predictor))),
    ),
    (other) =>
      d3.sum(evidence, (predictor) =>
        Math.abs(getRank(other, predictor) - getRank(row, predictor)),
      ),
  );
  const compared = finding.rows.length ? finding.rows : nearest;
  if (evidence.length > 1) return buildSimilarRowEvidence({ ...finding, rows: compared });
  const x = getValue(row, evidence[0]);
  const points = downsamplePoints(
    nearest.map((other) => [getValue(other, evidence[0]), getValue(other, column)]),
  );
  const { written, proposed } = getFindingValues(finding);
  const ys = [...points.map(([, y]) => y), written, proposed].filter(Number.isFinite);
  const draw = (width) =>
    drawCartesianPlot(
      width,
      [getLabel(evidence[0]), [x, ...points.map(([x]) => x)]],
      [getLabel(column), ys],
      [buildDotMark(points), buildCorrectionMarks(finding, (value) => [x, value])],
    );
  const title = `Against ${getLabel(evidence[0])}`;
  return {
    title,
    caption: "Each dot is a row.",
    picture: renderChart(title, draw),
    rows: compared,
  };
}
