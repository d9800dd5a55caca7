// One finding: its line in the list and, when open, its row, its evidence and the ways to settle it.

const ACTIONS = { accept: "a", type: "t", keep: "k", drop: "d" };
const ACTION_EFFECTS = {
  rejected: "The row is left out of the clean table.",
  flagged: "Nothing was changed.",
  corrected: "The cell was corrected.",
  blanked: "The cell was emptied.",
};
const SPAN_ROLES = {
  value: "the record's value",
  material: "the record's material",
  suggestion: "suggested instead",
  conflict: "what the number belongs to",
};
const MAX_ROW_TABLE_COLUMNS = 200;
const MAX_MEMBER_ROWS = 6; // shown for a finding of many cells

const renderInlineCode = (message) =>
  message.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

const getAlignmentClass = (column) => (columns[column].measured ? "num" : "");
const hasManyCells = (finding) => finding.memberCount > 1;
const countCells = (finding) => finding.memberCount - (finding.row ? 0 : 1);
const getHeadline = (finding) =>
  hasManyCells(finding) && finding.row ? finding.hypothesis.replace(/\.?$/, ".") : finding.message;

function Cell({ row, column, isMarked }) {
  const [text, original] = [getDecidedCell(row, column), getOriginalCell(row, column)];
  const format = (cell) =>
    columns[column].measured ? formatCellText(cell) : truncateText(cell, 60);
  const value =
    text === original
      ? text && format(text)
      : html`<del>${formatCellText(original)}</del> ${format(text) || "(empty)"}`;
  return html`<td class=${getAlignmentClass(column)} title=${format(text) === text ? null : text}>
    ${isMarked ? html`<mark>${value || "(empty)"}</mark>` : value}
  </td>`;
}

/** A row among `others`; the `leading` columns come first, after those that name the row. */
function RowTable({ row: chosenRow, others, leading, isMarked }) {
  const order = [...new Set([roles.id, roles.formula, ...leading, ...columns.keys()])]
    .filter((column) => column != null)
    .slice(0, MAX_ROW_TABLE_COLUMNS);
  const shown = d3.sort(new Set([chosenRow ?? [], others].flat()));
  const renderHeader = (column) =>
    html`<th class=${getAlignmentClass(column)}>${splitUnit(truncateLabel(getLabel(column), 44))
      .join("\n")
      .trim()}</th>`;
  const renderRow = (row) => html`<tr class=${row === chosenRow ? "chosen" : ""}>
    <td class="num"><button class="link" title="Open in the table" onClick=${() => openRow(row)}>${row}</button></td>
    ${order.map((column) => html`<${Cell} row=${row} column=${column} isMarked=${isMarked(row, column)} />`)}
  </tr>`;
  return html`<div class="scroll rows" tabindex="0"><table>
    <thead><tr><th class="num">Row</th>${order.map(renderHeader)}</tr></thead>
    <tbody>${shown.map(renderRow)}</tbody>
  </table></div>`;
}

function FindingRows({ finding, others }) {
  const { row, column, lines, group } = finding;
  const memberRows = [...new Set(lines.map((line) => line.row))]
    .filter(Boolean)
    .slice(0, MAX_MEMBER_ROWS);
  const isMarked = (other, index) =>
    column == null && other === row
      ? finding.columns.includes(index)
      : lines.some((line) => line.row === other && line.column === index);
  const leading = [
    ...lines.map((line) => line.column),
    ...getFindingColumns(finding),
    ...group.columns,
  ];
  const shown =
    memberRows.length > 1
      ? [...memberRows, memberRows[0] - 1].filter((other) => indexByRow.has(other))
      : others;
  if (!row && !shown.length) return null;
  return html`<${RowTable} row=${row} others=${shown} leading=${leading} isMarked=${isMarked} />`;
}

/** The text from which a record was extracted, with the evidence marked. */
function Passage({ segments }) {
  const renderSegment = ([text, role]) =>
    role ? html`<mark class="span-${role}" title=${SPAN_ROLES[role]}>${text}</mark>` : text;
  const usedRoles = Object.keys(SPAN_ROLES).filter((role) =>
    segments.some((segment) => segment[1] === role),
  );
  return html`<div class="passage">
    <blockquote>${segments.map(renderSegment)}</blockquote>
    <p class="legend muted small">${usedRoles.map((role) => html`<span class="span-${role}">${SPAN_ROLES[role]}</span>`)}</p>
  </div>`;
}

/** What a decision on this finding would not achieve, or would break. */
function Cautions({ finding }) {
  const broken = getDecision(finding) ? [] : listBrokenRules(finding);
  const otherErrors = (finding.row ? (alarmsByRow.get(finding.row) ?? []) : []).filter(
    (other) => other !== finding && other.group.severity === "error" && !getDecision(other),
  );
  const texts = [
    broken.length > 0 &&
      `With this suggestion, ${broken.map(([rule, reason]) => `${reason} (${rule})`).join(", and ")}, which would reject or change the row. Accepting keeps the row in spite of that; check its other cells too.`,
    otherErrors.length > 0 &&
      `The row stays rejected until its ${formatCount(otherErrors.length, "other error")} ${otherErrors.length > 1 ? "are" : "is"} settled.`,
    finding.memberCount > finding.lines.length &&
      `This page holds only ${finding.lines.length.toLocaleString("en")} of the cells, and a decision covers only those. The others come up in the next run.`,
  ];
  return texts.filter(Boolean).map((text) => html`<p class="note warning small">${text}</p>`);
}

function getActionLabels(finding) {
  const anyway = listBrokenRules(finding).length ? " anyway" : "";
  if (hasManyCells(finding)) {
    const rowCount = new Set(finding.lines.map(({ row }) => row).filter(Boolean)).size;
    return {
      accept: `Accept ${formatCount(finding.lines.filter(hasProposal).length, "value")}${anyway}`,
      type: "Type a value",
      keep: "Keep as they are",
      drop: `Drop ${formatCount(rowCount, "row")}`,
    };
  }
  return {
    accept: `${finding.new == null ? "Accept" : "Confirm"} ${formatCellText(getProposedValue(finding) ?? "")}${anyway}`,
    type: "Type a value",
    keep: { flagged: "Keep as it is", rejected: "Keep row" }[finding.action] ?? "Keep as it came",
    drop: "Drop row",
  };
}

function Actions({ finding }) {
  const labels = getActionLabels(finding);
  const renderButton = ([action, key]) => html`<button
    class=${action === "accept" ? "primary" : ""}
    aria-keyshortcuts=${key}
    onClick=${() => runAction(action, finding)}
  >${labels[action]} <kbd aria-hidden="true">${key}</kbd></button>`;
  const possible = Object.entries(ACTIONS).filter(([action]) => isActionAllowed(action, finding));
  const buttons = html`<div class="actions">
    ${possible.map(renderButton)}
    ${isActionAllowed("withdraw", finding) && html`<button onClick=${() => withdrawFinding(finding)}>Withdraw</button>`}
  </div>`;
  const form = html`<${ValueForm}
    row=${finding.row}
    initialColumn=${finding.column ?? finding.columns[0] ?? 0}
    onSet=${(...edit) => setFindingCell(finding, ...edit)}
    onCancel=${() => openFinding(finding)}
  />`;
  return html`<div class="settle screen-only">
    <${Cautions} finding=${finding} />
    <${NoteInput} subject=${getNoteSubject(finding)} />
    ${view.typing ? form : buttons}
  </div>`;
}

function describeScore({ score, group }) {
  const percentage = score > 0.99 ? "Over 99%" : d3.format(".0%")(score);
  if (group.rule === "cell-finder")
    return `${percentage}: the estimated probability that this cell is an entry error.`;
  return group.rule in run.equations
    ? `${percentage}: the estimated probability that this is the wrong one of the rule's cells.`
    : `${score.toFixed(2)}, from 0 (weak evidence of a fault) to 1 (strong).`;
}

function FindingFacts({ finding }) {
  const { group, row, line, score } = finding;
  const paper = row && findPaperLink(row);
  const facts = {
    Why: group.why,
    "First cell": getHeadline(finding) !== finding.message && renderInlineCode(finding.message),
    Rule:
      group.statement &&
      html`${group.statement}${group.symbols && html`<div class="muted">${group.symbols}</div>`}`,
    "So far": ACTION_EFFECTS[finding.action],
    Score: score != null && describeScore(finding),
    "In the file": [getFileName(row), line && `line ${line}`].filter(Boolean).join(", "),
    Paper:
      paper && html`<a href=${paper.address} target="_blank" rel="noreferrer">${paper.label}</a>`,
    Source: !paper && finding.source,
    Note: view.printing && getNote(getNoteSubject(finding)),
  };
  const renderFact = ([name, value]) => value && html`<dt>${name}</dt><dd>${value}</dd>`;
  return html`<dl class="facts">${Object.entries(facts).map(renderFact)}</dl>`;
}

function FindingDetails({ finding }) {
  const { title, caption, picture, rows: others } = getEvidence(finding);
  return html`<div class="case ${picture ? "pictured" : ""}">
    ${finding.passage && html`<${Passage} segments=${finding.passage} />`}
    <${FindingRows} finding=${finding} others=${others} />
    <div>
      <${FindingFacts} finding=${finding} />
      ${finding === view.open && html`<${Actions} finding=${finding} />`}
    </div>
    ${picture && html`<${Figure} title=${title} caption=${caption}>${picture}<//>`}
  </div>`;
}

function getLocationAndName(finding) {
  const { row, column } = finding;
  if (row && hasManyCells(finding))
    return [formatCount(countCells(finding), "cell"), `from row ${row}`];
  if (row) return [`Row ${row}`, [getRowName(row), getFileName(row)].filter(Boolean).join(" · ")];
  return column == null ? ["The table", ""] : ["Column", getLabel(column)];
}

function Finding({ finding, isOpen }) {
  const decision = getDecision(finding);
  const [location, name] = getLocationAndName(finding);
  const toggle = () => selectFinding(isOpen ? null : finding);
  const isSetMany = hasManyCells(finding) && decision?.kind === "set";
  return html`<li class="finding ${isOpen ? "open" : ""} ${decision ? "decided" : ""}">
    <button class="line" aria-expanded=${String(isOpen)} onClick=${toggle}>
      <span class="place"><b>${location}</b> <span title=${name}>${name}</span></span>
      <span class="message">${renderInlineCode(getHeadline(finding))}</span>
      <span class="badges">
        ${getNote(getNoteSubject(finding)) && html`<span class="badge">has a note</span>`}
        ${decision && html`<span class="badge good">${isSetMany ? "corrected" : describeDecision(decision)}</span>`}
      </span>
    </button>
    ${isOpen && html`<${FindingDetails} finding=${finding} />`}
  </li>`;
}
