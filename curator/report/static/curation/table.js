// The rows and findings that the page holds. A row is known by its number, a column by its index.

const { html, render, useLayoutEffect, useRef, useState } = htmPreact;
const { run, review } = JSON.parse(document.getElementById("data").textContent);
const { columns, roles, rows } = run;

const indexByRow = new Map(rows.numbers.map((row, index) => [row, index]));
const measuredColumns = d3.range(columns.length).filter((column) => columns[column].measured);
const isSampled = rows.sample.length < run.total;

function memoize(compute) {
  const cache = new Map();
  return (key) => {
    if (!cache.has(key)) cache.set(key, compute(key));
    return cache.get(key);
  };
}

/** Like `memoize`, for the last arguments only. They are compared by identity. */
function memoizeLast(compute) {
  let [lastInputs, result] = [null, null];
  return (...inputs) => {
    if (!lastInputs?.every((input, index) => input === inputs[index]))
      [lastInputs, result] = [inputs, compute(...inputs)];
    return result;
  };
}

const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const truncateText = (text, maxLength) =>
  text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;

/** A header's name, and its unit in brackets or "". */
const splitUnit = (label) => label.match(/^(.+?) ?([([].{1,24}[)\]])$/)?.slice(1) ?? [label, ""];

/** Shorten a header's name, never its unit. */
function truncateLabel(label, maxLength) {
  const [name, unit] = splitUnit(label);
  if (label.length <= maxLength) return label;
  return truncateText(name, Math.max(maxLength - unit.length, 6)) + unit;
}

/** Long decimals are rounded for display, as in messages. */
function formatCellText(text, maxLength = 40) {
  const isLong = /^[-+]?(?=[\d.]{10})\d*\.\d+(e[-+]?\d+)?$/i.test(text);
  if (isLong) return d3.format(".7~g")(Number(text)).replace("−", "-");
  return text === "" ? "(empty)" : truncateText(text, maxLength);
}

const getLabel = (column) => columns[column].label;
const getCell = (row, column) => rows.cells[column]?.[indexByRow.get(row)] ?? "";
const getOriginalCell = (row, column) => rows.originalCells[column][row] ?? getCell(row, column);

function parseNumber(text, column) {
  const plain = (columns[column].comma ? text.replace(",", ".") : text).trim();
  const value = /^[-+]?[\d.]+(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
  return Number.isFinite(value) ? value : NaN;
}

const getColumnValues = memoize((column) =>
  rows.cells[column].map((text) => parseNumber(text, column)),
);
const getValue = (row, column) => getColumnValues(column)[indexByRow.get(row)] ?? NaN;
const getSortedSample = memoize((column) =>
  rows.sample
    .map((row) => getValue(row, column))
    .filter(Number.isFinite)
    .sort(d3.ascending),
);
const countDistinct = memoize((column) => new Set(getSortedSample(column)).size);

const columnsByHeader = d3.group(d3.range(columns.length), (column) =>
  columns[column].header.trim(),
);
const groups = run.groups.filter((group) => group.stage !== "review");
const findings = groups.flatMap((group) =>
  group.findings.map((finding) =>
    Object.assign(finding, {
      group,
      row: finding.row ?? null,
      key: [group.rule, group.severity, finding.row, finding.column, finding.hypothesis].join("|"),
      rows: (finding.rows ?? []).filter((row) => indexByRow.has(row)),
      columns: (finding.columns ?? [])
        .flatMap((header) => columnsByHeader.get(header.trim())?.[0] ?? [])
        .filter((column) => column !== finding.column),
      source: getCell(finding.row, roles.source).trim(),
    }),
  ),
);
// A finding is one audit line, or stands for all lines that share a hypothesis.
for (const finding of findings) {
  const { group, key, members } = finding;
  finding.lines = members?.map((member) => ({ row: null, ...member, group, key })) ?? [finding];
}
const alarms = findings.filter((finding) => finding.group.severity !== "info");
const alarmsByRow = d3.group(alarms, (finding) => finding.row);

const getFlaggedRows = memoize((column) => new Set(rows.flagged[column]));
const isFlagged = (row, column) => getFlaggedRows(column).has(row);
const fileEnds = d3.cumsum(run.files, ([, rowCount]) => rowCount);
const getFileName = (row) =>
  row && run.files.length > 1 ? run.files[d3.bisectLeft(fileEnds, row)][0] : "";
const getFindingColumns = (finding) => [...new Set([finding.column ?? [], finding.columns].flat())];

/** The row's id and formula. */
function getRowName(row) {
  const names = [...new Set([roles.id, roles.formula])].map((column) => getCell(row, column));
  return names.filter(Boolean).join(" · ");
}

/** The paper that a row cites: a DOI or a web address, and nothing else. */
function findPaperLink(row) {
  for (const column of [roles.source, ...columns.keys()]) {
    const text = getCell(row, column).trim();
    if (text.length > run.longestCell) continue;
    const doi = text.match(/\b10\.\d{4,9}\/\S*[^\s.,;]/)?.[0];
    const path = doi?.split("/").map(encodeURIComponent).join("/");
    if (/^https?:\/\/\S+$/i.test(text)) return { label: doi ?? text, address: text };
    if (doi) return { label: doi, address: `https://doi.org/${path}` };
  }
  return null;
}
