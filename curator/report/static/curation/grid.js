// The scrolling grid of the table view. Only the rows and columns in view are in the document.

const ROW_HEIGHT = 28; // pixels, as are the other sizes
const HEADER_HEIGHT = 78;
const GRID_HEIGHT = HEADER_HEIGHT + 13 * ROW_HEIGHT;
const ROW_NUMBER_WIDTH = 36 + 8 * String(run.total).length;
const CHARACTER_WIDTH = 7.8;
const [MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH] = [84, 260];
const OVERSCAN_ROW_COUNT = 8;
const MEASURED_ROW_COUNT = 200; // rows whose cells set a column's width

const formatGridCell = (text, column) => (columns[column].measured ? formatCellText(text) : text);

/** The left edge of each column, and the right edge of the last. */
const getColumnEdges = memoize(() => {
  const widths = columns.map(({ label }, column) => {
    const lengths = rows.cells[column]
      .slice(0, MEASURED_ROW_COUNT)
      .map((text) => formatGridCell(text, column).length);
    const headerLength = d3.max(splitUnit(label), (part) => part.length) + 2;
    const width = 18 + CHARACTER_WIDTH * Math.max(d3.quantile(lengths, 0.9) ?? 0, headerLength);
    return Math.round(Math.min(Math.max(width, MIN_COLUMN_WIDTH), MAX_COLUMN_WIDTH));
  });
  return [...d3.cumsum([ROW_NUMBER_WIDTH, ...widths])];
});

function getColumnStyle(column) {
  const [left, right] = getColumnEdges().slice(column, column + 2);
  return `left: ${left}px; width: ${right - left}px`;
}

function renderGridHeader(column) {
  const direction = tableView.sort?.column === column ? tableView.sort.direction : 0;
  const sort = direction < 0 ? null : { column, direction: direction ? -1 : 1 };
  const filter = ({ target }) =>
    updateTableView({ filters: { ...tableView.filters, [column]: target.value } });
  const [name, unit] = splitUnit(getLabel(column));
  const order = ["descending", "none", "ascending"][direction + 1];
  return html`<div key=${column} role="columnheader" aria-sort=${order} class=${getAlignmentClass(column)} style=${getColumnStyle(column)}>
    <button title="Sort by ${getLabel(column)}" onClick=${() => updateTableView({ sort })}>
      <span>${name}</span> <span>${unit}</span>
    </button>
    <input
      aria-label="Filter ${getLabel(column)}"
      placeholder=${columns[column].numeric ? "> 1, or 1..2" : "contains"}
      value=${tableView.filters[column] ?? ""}
      onInput=${filter}
    />
  </div>`;
}

function renderGridCell(row, column) {
  const [text, original] = [getDecidedCell(row, column), getOriginalCell(row, column)];
  const isSelected = tableView.selected?.row === row && tableView.selected.column === column;
  const marks = { flagged: isFlagged(row, column), changed: text !== original };
  const classes = [getAlignmentClass(column), ...Object.keys(marks).filter((name) => marks[name])];
  return html`<div
    role="gridcell"
    aria-selected=${String(isSelected)}
    class=${classes.join(" ")}
    style=${getColumnStyle(column)}
    title=${marks.changed ? `${text}, was ${original || "empty"}` : text}
    onClick=${() => selectCell(row, column)}
    onDblClick=${() => selectCell(row, column, true)}
  >${text && formatGridCell(text, column)}</div>`;
}

function renderGridRow(row, index, shownColumns) {
  const isOut = isRejected(row) || Boolean(getDrop(row));
  const [tone, title] = isOut
    ? ["error", getDrop(row) ? "dropped" : "rejected"]
    : flaggedRows.has(row)
      ? ["warning", "has a warning"]
      : ["", null];
  const classes = [getDrop(row) && "dropped", tableView.selected?.row === row && "chosen"];
  return html`<div key=${row} role="row" aria-rowindex=${index + 2} class=${classes.filter(Boolean).join(" ")} style="top: ${HEADER_HEIGHT + index * ROW_HEIGHT}px">
    <div role="rowheader" class="num ${tone}" title=${title} onClick=${() => selectCell(row)}>${row}</div>
    ${shownColumns.map((column) => renderGridCell(row, column))}
  </div>`;
}

function scrollToSelection(element, shownRows) {
  const { row, column } = tableView.selected;
  const clamp = (offset, low, high) => Math.min(Math.max(offset, low), high);
  const top = shownRows.indexOf(row) * ROW_HEIGHT;
  const [left, right] = getColumnEdges().slice(column, column + 2);
  if (top < 0) return;
  element.scrollTop = clamp(
    element.scrollTop,
    top + ROW_HEIGHT + HEADER_HEIGHT - element.clientHeight,
    top,
  );
  element.scrollLeft = clamp(
    element.scrollLeft,
    right - element.clientWidth,
    left - ROW_NUMBER_WIDTH,
  );
}

/** The command for a key that is pressed in the grid. */
function getGridCommand(key) {
  const shownRows = listShownRows();
  const { row = shownRows[0], column = 0 } = tableView.selected ?? {};
  const offsets = { ArrowDown: [1, 0], ArrowUp: [-1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[
    key
  ];
  if (!shownRows.length) return null;
  if (offsets) {
    const nextRow = (tableView.selected && shownRows[shownRows.indexOf(row) + offsets[0]]) || row;
    return () => selectCell(nextRow, columns[column + offsets[1]] ? column + offsets[1] : column);
  }
  if (!tableView.selected) return null;
  if (["enter", "t"].includes(key.toLowerCase())) return () => selectCell(row, column, true);
  return key.toLowerCase() === "d" && (() => dropRow(row));
}

function Grid({ shownRows }) {
  const element = useRef();
  const [[top, left], setOffsets] = useState([0, 0]);
  const readOffsets = () => setOffsets([element.current.scrollTop, element.current.scrollLeft]);
  const { search, status, filters, sort, selected } = tableView;
  useLayoutEffect(() => {
    element.current.scrollTop = 0;
    readOffsets();
  }, [search, status, filters, sort]);
  useLayoutEffect(() => {
    if (selected) scrollToSelection(element.current, shownRows);
    readOffsets();
  }, [selected]);
  const edges = getColumnEdges();
  const start = Math.max(Math.floor(top / ROW_HEIGHT) - OVERSCAN_ROW_COUNT, 0);
  const end = start + GRID_HEIGHT / ROW_HEIGHT + 2 * OVERSCAN_ROW_COUNT;
  const shownColumns = d3.range(
    Math.max(d3.bisect(edges, left) - 2, 0),
    Math.min(d3.bisect(edges, left + Math.max(innerWidth, screen.width)) + 1, columns.length),
  );
  const size = `width: ${edges.at(-1)}px; height: ${HEADER_HEIGHT + shownRows.length * ROW_HEIGHT}px`;
  const sizes = `--row-height: ${ROW_HEIGHT}px; --header-height: ${HEADER_HEIGHT}px; --number-width: ${ROW_NUMBER_WIDTH}px; max-height: ${GRID_HEIGHT}px`;
  return html`<div class="sheet" role="grid" aria-label="The table" aria-rowcount=${shownRows.length + 1} tabindex="0" style=${sizes} ref=${element} onScroll=${readOffsets}>
    <div role="rowgroup" style=${size}>
      <div role="row" class="headers"><div role="columnheader" class="corner num">Row</div>${shownColumns.map(renderGridHeader)}</div>
      ${shownRows.slice(start, end).map((row, offset) => renderGridRow(row, start + offset, shownColumns))}
    </div>
  </div>`;
}
