// Which rows the table view shows, and in which order.

const tableView = {
  search: "",
  status: "",
  filters: {}, // by column index
  sort: null, // {column, direction}
  selected: null, // {row, column}
  isEditing: false,
  axes: null, // the scatter plot's two columns
};

const flaggedRows = new Set(Object.values(rows.flagged).flat());
const changedRows = new Set(rows.originalCells.flatMap(Object.keys).map(Number));
const isRejected = (row) => !rows.kept[indexByRow.get(row)];
const ROW_STATUSES = {
  Flagged: (row) => flaggedRows.has(row),
  Changed: (row) =>
    changedRows.has(row) || Boolean(decisionsByRow.get(row)?.some(({ kind }) => kind === "set")),
  "Rejected or dropped": (row) => isRejected(row) || Boolean(getDrop(row)),
  "Decided here": (row) => decisionsByRow.has(row),
  Unflagged: (row) => !flaggedRows.has(row),
};
const COMPARISONS = {
  "<": (value, limit) => value < limit,
  "<=": (value, limit) => value <= limit,
  ">": (value, limit) => value > limit,
  ">=": (value, limit) => value >= limit,
  "=": (value, limit) => value === limit,
};

const getDecidedValue = (row, column) =>
  decisionsByRow.has(row)
    ? parseNumber(getDecidedCell(row, column), column)
    : getValue(row, column);

/** A test of rows from `> 5`, `2..3`, `= text` (the whole cell), or a part of the cell's text. */
function buildColumnFilter(column, query) {
  const [, operator, operand] = query.trim().match(/^([<>]=?|=|)\s*(.*)$/s);
  const [low, high] = operand.split("..").map((text) => parseNumber(text, column));
  if (columns[column].numeric && !Number.isNaN(low + (high ?? 0))) {
    const isInRange = (value) => value >= low && value <= high;
    if (high != null) return (row) => isInRange(getDecidedValue(row, column));
    if (operator) return (row) => COMPARISONS[operator](getDecidedValue(row, column), low);
  }
  const expected = (operator === "=" ? operand : query.trim()).toLowerCase();
  const getText = (row) => getDecidedCell(row, column).trim().toLowerCase();
  return (row) => (operator === "=" ? getText(row) === expected : getText(row).includes(expected));
}

const getRowTexts = memoize(() =>
  rows.numbers.map((row, index) => {
    const originals = changedRows.has(row)
      ? rows.originalCells.map((cells) => cells[row] ?? "")
      : [];
    return [...rows.cells.map((cells) => cells[index]), ...originals].join("\n").toLowerCase();
  }),
);

const parseRowQuery = (search) => Number(search.match(/^\s*row\s*(\d+)\s*$/i)?.[1]) || null;

/** A test of rows from `row 12`, or from words that its cells hold or held. */
function buildRowSearch(search) {
  const number = parseRowQuery(search);
  if (number) return (row) => row === number;
  const words = search.toLowerCase().trim().split(/\s+/);
  return (row) => {
    const typed =
      decisionsByRow.get(row)?.map(({ value }) => `\n${value ?? ""}`.toLowerCase()) ?? "";
    const text = getRowTexts()[indexByRow.get(row)] + typed;
    return words.every((word) => text.includes(word));
  };
}

/** Each cell's sort key, NaN if it has none. An edit does not move its row. */
const getSortKeys = memoize((column) => {
  if (columns[column].numeric) return getColumnValues(column);
  const texts = [...new Set(rows.cells[column])].filter((text) => text.trim());
  texts.sort(new Intl.Collator("en", { numeric: true }).compare);
  const ranks = new Map(texts.map((text, rank) => [text, rank]));
  return rows.cells[column].map((text) => ranks.get(text) ?? NaN);
});

const sortRows = memoizeLast((sort) => {
  if (!sort) return rows.numbers;
  const keys = getSortKeys(sort.column);
  const indices = d3.range(keys.length);
  const known = indices.filter((index) => !Number.isNaN(keys[index]));
  known.sort((first, second) => sort.direction * (keys[first] - keys[second]));
  return known
    .concat(indices.filter((index) => Number.isNaN(keys[index])))
    .map((index) => rows.numbers[index]);
});

const filterRows = memoizeLast((sorted, search, status, filters) => {
  const tests = [
    search.trim() && buildRowSearch(search),
    status && ROW_STATUSES[status],
    ...Object.entries(filters).map(
      ([column, query]) => query.trim() && buildColumnFilter(Number(column), query),
    ),
  ].filter(Boolean);
  return tests.length ? sorted.filter((row) => tests.every((test) => test(row))) : sorted;
});

function listShownRows() {
  const { sort, search, status, filters } = tableView;
  return filterRows(sortRows(sort), search, status, filters, decisionsByKey);
}
