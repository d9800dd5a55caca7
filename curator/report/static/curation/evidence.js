// For each finding, the one chart that shows its evidence, and the rows to compare it with.
// Each kind of evidence gives {title, caption, picture, rows}, or nothing where it does not fit.

const MAX_PLOT_POINTS = 1500;
const MAX_COMPARED_ROWS = 4;

const isPoint = (point) => point.every(Number.isFinite);
const renderChart = (label, draw) => html`<${Chart} label=${label} draw=${draw} />`;

function downsamplePoints(points) {
  const step = Math.ceil(points.length / MAX_PLOT_POINTS);
  return points.filter((_, index) => index % step === 0);
}

/** The flagged value and its replacement, as numbers and as text. */
function getFindingValues(finding) {
  const { row, column } = finding;
  const texts = [
    finding.new == null ? getCell(row, column) : getOriginalCell(row, column),
    getProposedValue(finding) ?? "",
  ];
  const [written, proposed] = texts.map((text) => parseNumber(text, column));
  return { written, proposed, texts };
}

/** The marks of a flagged value and of its replacement; `getPosition` maps a value to its point. */
function buildCorrectionMarks(finding, getPosition) {
  const { written, proposed, texts } = getFindingValues(finding);
  const [from, to] = [getPosition(written), getPosition(proposed)];
  const link = {
    x1: from[0],
    y1: from[1],
    x2: to[0],
    y2: to[1],
    stroke: MUTED,
    strokeDasharray: "3 3",
  };
  const isAbove = to[1] > from[1];
  return [
    isPoint(from) && isPoint(to) ? Plot.link([0], link) : null,
    buildCalloutMarks(
      to,
      `${finding.new == null ? "suggested" : "now"} ${formatCellText(texts[1])}`,
      GOOD,
      {
        symbol: "circle",
        below: !isAbove,
      },
    ),
    buildCalloutMarks(from, `written ${formatCellText(texts[0])}`, ERROR, { below: isAbove }),
  ];
}

const getEvidence = memoize((finding) => {
  const builders = [
    buildEquationEvidence,
    buildCorrelationEvidence,
    buildSeriesEvidence,
    buildPredictorEvidence,
    buildSimilarRowEvidence,
    buildSimilarFormulaEvidence,
    buildHistogramEvidence,
    buildBoxPlotEvidence,
    buildCategoryEvidence,
    buildSpellingEvidence,
  ];
  const evidence =
    builders.reduce((result, buildEvidence) => result ?? buildEvidence(finding), null) ?? {};
  return { ...evidence, rows: (evidence.rows ?? finding.rows).slice(0, MAX_COMPARED_ROWS) };
});
