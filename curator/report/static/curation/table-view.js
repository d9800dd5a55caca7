// The table view: its controls, and the open row with its neighbours and the ways to change it.

const NEIGHBOR_COUNT = 2; // on each side of the open row
const tableElement = document.getElementById("table-view");
const linesByRow = d3.group(
  findings.flatMap((finding) => finding.lines.map((line) => ({ row: line.row, finding }))),
  ({ row }) => row,
);

const renderTable = () => render(html`<${TableView} />`, tableElement);

function updateTableView(changes) {
  Object.assign(tableView, changes);
  renderTable();
}

const focusGrid = () => tableElement.querySelector(".sheet").focus({ preventScroll: true });

function selectCell(row, column = tableView.selected?.column ?? 0, isEditing = false) {
  updateTableView({ selected: { row, column }, isEditing });
  if (isEditing) tableElement.querySelector("form").scrollIntoView({ block: "nearest" });
  else focusGrid();
}

/** Select a row from elsewhere in the page, removing the filters if they hide it. */
function openRow(row, column) {
  if (!listShownRows().includes(row))
    Object.assign(tableView, { search: "", status: "", filters: {} });
  selectCell(row, column);
  tableElement.querySelector(".open-row").scrollIntoView({ block: "nearest" });
}

function searchTable(search) {
  updateTableView({ search, status: "", filters: {} });
  document.getElementById("rows").scrollIntoView();
  if (listShownRows().length === 1) selectCell(listShownRows()[0]);
}

function dropRow(row) {
  commitStep({
    label: `Drop row ${row}`,
    focus: tableView.selected,
    changes: buildDropChanges(row),
  });
}

/** Typing the text that the run gave a cell withdraws the edit of it. */
function editCell(row, column, value, rules) {
  const edit = decisionsByKey.get(getCellKey(row, column));
  const changes =
    value !== getCell(row, column).trim()
      ? buildSetChanges(row, column, value, rules)
      : buildWithdrawalChanges(edit?.kind === "set" ? [edit] : []);
  commitStep({ label: `Set ${getLabel(column)} in row ${row}`, focus: { row, column }, changes });
  selectCell(row, column);
}

function OpenRow({ row, column }) {
  const neighbors = d3
    .range(row - NEIGHBOR_COUNT, row + NEIGHBOR_COUNT + 1)
    .filter((other) => other !== row && indexByRow.has(other));
  const paper = findPaperLink(row);
  const rowFindings = new Set(linesByRow.get(row)?.map(({ finding }) => finding));
  const renderFinding = (finding) => html`<li>
    <span class="badge ${finding.group.severity}">${SEVERITIES[finding.group.severity]}</span>${" "}
    ${renderInlineCode(getHeadline(finding))} <button class="link" onClick=${() => showFinding(finding)}>Open</button>
  </li>`;
  const restoreRow = () =>
    commitStep({
      label: `Restore row ${row}`,
      focus: { row, column },
      changes: buildWithdrawalChanges([getDrop(row)]),
    });
  const buttons = html`<div class="actions">
    <button onClick=${() => selectCell(row, column, true)}>Edit ${truncateLabel(getLabel(column), 40)} <kbd aria-hidden="true">↵</kbd></button>
    ${
      getDrop(row)
        ? html`<button onClick=${restoreRow}>Restore this row</button>`
        : html`<button onClick=${() => dropRow(row)}>Drop this row <kbd aria-hidden="true">D</kbd></button>`
    }
  </div>`;
  const form = html`<${ValueForm} key="${row}|${column}" row=${row} initialColumn=${column} onSet=${(...edit) => editCell(row, ...edit)} onCancel=${() => selectCell(row, column)} />`;
  return html`<div class="card open-row">
    <p>
      <b>Row ${row}</b> <span class="muted">${[getRowName(row), getFileName(row)].filter(Boolean).join(" · ")}</span>${" "}
      ${(getDrop(row) || isRejected(row)) && html`<span class="badge error">${getDrop(row) ? "dropped" : "rejected"}</span>`}${" "}
      ${paper && html`<a href=${paper.address} target="_blank" rel="noreferrer">${paper.label}</a>`}
    </p>
    <${RowTable} row=${row} others=${neighbors} leading=${[column]} isMarked=${(other, index) => other === row && index === column} />
    ${rowFindings.size > 0 && html`<ul class="small">${[...rowFindings].map(renderFinding)}</ul>`}
    <div class="settle">${tableView.isEditing ? form : buttons}<${NoteInput} key=${row} subject=${{ row }} /></div>
  </div>`;
}

function describeEmptyResult() {
  const row = parseRowQuery(tableView.search);
  if (row && row <= run.total && !indexByRow.has(row))
    return renderInlineCode(
      `Row ${row} is not in this page. To change it, add \`{row: ${row}, column: …, old: …, set: …}\` to the decisions file.`,
    );
  return rows.numbers.length < run.total ? "No row in this page fits." : "No row fits.";
}

function TableView() {
  const shownRows = listShownRows();
  const { search, status, filters, selected } = tableView;
  const hasFilter = [search, status, ...Object.values(filters)].some(Boolean);
  const heldCount = rows.numbers.length;
  return html`
    ${
      heldCount < run.total &&
      html`<p class="note info">
      The table is too large for one page, which holds ${heldCount.toLocaleString("en")} of its ${formatCount(run.total, "row")}: a random sample, and the rows of the findings shown.
    </p>`
    }
    <div class="filters">
      <input type="search" aria-label="Find rows" placeholder="Find rows: any text, or row 12" value=${search} onInput=${({ target }) => updateTableView({ search: target.value })} />
      <select aria-label="Rows shown" class=${status ? "chosen" : ""} value=${status} onChange=${({ target }) => updateTableView({ status: target.value })}>
        <option value="">All rows</option>
        ${Object.keys(ROW_STATUSES).map((name) => html`<option value=${name}>${name}</option>`)}
      </select>
      ${hasFilter && html`<button onClick=${() => updateTableView({ search: "", status: "", filters: {} })}>Show all</button>`}
    </div>
    <${Grid} shownRows=${shownRows} />
    <p class="legend muted small">
      <span>${shownRows.length ? `${hasFilter ? `${shownRows.length.toLocaleString("en")} of ` : ""}${formatCount(heldCount, "row")}` : describeEmptyResult()}</span>
      <span class="flagged">flagged cell</span><span class="changed">changed cell</span>
    </p>
    ${selected && html`<${OpenRow} row=${selected.row} column=${selected.column} />`}
    ${columns.length > 1 && html`<${Scatter} shownRows=${shownRows} />`}`;
}
