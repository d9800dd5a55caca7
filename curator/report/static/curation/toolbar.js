// The bar that stays in view, with progress, undo, redo and saving; and the lists of decisions.

const toolbar = { notice: "", isFileShown: false };

function saveAndRender() {
  try {
    downloadDecisions();
  } catch {
    toolbar.isFileShown = true;
  }
  toolbar.notice = "";
  renderPage();
}

function showFile(isShown) {
  toolbar.isFileShown = isShown;
  renderPage();
}

function renderHint() {
  if (work.savedDigest && !hasUnsavedWork())
    return html`Run again with <code>--decisions ${review.file}</code>.${" "}
      <button class="link" onClick=${() => showFile(true)}>No file arrived?</button>`;
  if (!isStorageAvailable && work.steps.length + Object.keys(work.notes).length)
    return html`<b class="caution">This browser cannot remember your work: save before you leave.</b>`;
  if (toolbar.notice) return toolbar.notice;
  const keys = { "↓ ↑": "move", n: "note", "/": "search", shift: "whole group" };
  const hints = Object.entries(keys).map(
    ([key, use]) => html`<span><kbd>${key}</kbd> ${use}</span>`,
  );
  return html`<span class="keys">${hints}</span>`;
}

function FileText() {
  const field = useRef();
  const copyText = () => {
    field.current.select();
    navigator.clipboard?.writeText(field.current.value).catch(() => {});
  };
  return html`<div class="file-text">
    <p>If the browser refuses the download, copy this text into a file called <code>${review.file}</code>.</p>
    <textarea ref=${field} readonly rows="8" aria-label="Decisions file" value=${formatDecisionsFile()} onCopy=${markSaved}></textarea>
    <div class="actions"><button onClick=${copyText}>Copy text</button><button onClick=${() => showFile(false)}>Close</button></div>
  </div>`;
}

function Toolbar() {
  const settledCount = alarms.filter(getDecision).length;
  const renderHistoryButton = (name, offset, step) => html`<button
    disabled=${!step}
    title=${step?.label}
    aria-keyshortcuts=${name[0]}
    onClick=${() => stepThroughHistory(offset)}
  >${name} <kbd aria-hidden="true">${name[0]}</kbd></button>`;
  return html`
    ${alarms.length > 0 && html`<${Meter} fraction=${settledCount / alarms.length} tone="good" />`}
    <b role="status">${settledCount} of ${alarms.length} settled</b>
    <span class="hint muted small" aria-live="polite">${renderHint()}</span>
    <span class="actions">
      ${renderHistoryButton("Undo", -1, work.steps[work.cursor - 1])}
      ${renderHistoryButton("Redo", 1, work.steps[work.cursor])}
      <button class=${hasUnsavedWork() ? "primary" : ""} aria-keyshortcuts="S" onClick=${saveAndRender}>
        Save decisions <kbd aria-hidden="true">S</kbd>
      </button>
    </span>
    ${toolbar.isFileShown && html`<${FileText} />`}`;
}

function describeDecision({ kind, value }) {
  return { drop: "row dropped", keep: "kept" }[kind] ?? `set to ${formatCellText(value)}`;
}

function DecisionLine({
  row,
  name,
  subject,
  old,
  decision,
  note,
  effect,
  isRemoved,
  action,
  onClick,
}) {
  return html`<tr class=${isRemoved ? "withdrawn" : ""}>
    <td>${row ? `Row ${row}` : ""} <span class="muted">${name}</span></td>
    <td>${subject} ${old && html`<code>${truncateText(old, 40)}</code>`}</td>
    <td>${decision && describeDecision(decision)}${note && html`<span class="muted">${decision ? ": " : ""}${note}</span>`}</td>
    <td>${effect}</td>
    <td class="screen-only">${action && html`<button onClick=${onClick}>${action}</button>`}</td>
  </tr>`;
}

function renderEarlierDecision(index) {
  const { entry, row, column, stale, isUnused } = review.earlier[index];
  const action = isWithdrawn(index) ? "Restore" : "Withdraw";
  const change = [getWithdrawalKey(index), isWithdrawn(index) ? null : { kind: "withdraw" }];
  const effect = isOverruled(index)
    ? "overruled in this page"
    : isUnused
      ? "settled no finding in this run"
      : "applied";
  return html`<${DecisionLine}
    row=${row ?? entry.row}
    name=${entry.whole_table ? "The table" : (entry.id ?? (row ? "" : entry.fingerprint))}
    subject=${column == null ? (entry.column ?? [entry.rule ?? []].flat().join(", ")) : getLabel(column)}
    old=${entry.old}
    decision=${{ kind: entry.drop ? "drop" : entry.keep ? "keep" : "set", value: entry.set }}
    note=${entry.note}
    effect=${stale ? html`<span class="badge warning">stale</span> ${renderInlineCode(stale)}` : effect}
    isRemoved=${isWithdrawn(index) || isOverruled(index)}
    action=${action}
    onClick=${() => commitStep({ label: `${action} an earlier decision`, changes: [change] })}
  />`;
}

function renderNewDecision(decision) {
  const { row, column, old, rules = [], kind } = decision;
  const step = { label: "Withdraw a decision", changes: buildWithdrawalChanges([decision]) };
  return html`<${DecisionLine}
    row=${row}
    name=${row ? getRowName(row) : "The table"}
    subject=${column == null ? rules.join(", ") : getLabel(column)}
    old=${old}
    decision=${decision}
    effect=${kind === "set" && rules.length > 0 && `kept although it fails ${rules.join(", ")}`}
    action="Withdraw"
    onClick=${() => commitStep(step)}
  />`;
}

function renderEarlierNote({ entry, row, column }) {
  const subject = column == null ? entry.column : getLabel(column);
  return html`<${DecisionLine} row=${row} name=${entry.id} subject=${subject} note=${entry.note} />`;
}

/** A list that is drawn only while it is unfolded. */
function DecisionList({ id, title, items, renderItem, isInitiallyOpen = false }) {
  const [isOpen, setOpen] = useState(isInitiallyOpen);
  if (!items.length) return null;
  const isShown = isOpen || view.printing;
  const toggle = (event) => {
    event.preventDefault();
    setOpen(!isOpen);
  };
  return html`<details id=${id} open=${isShown}>
    <summary onClick=${toggle}>${title}</summary>
    <div class="scroll"><table><tbody>${isShown && items.slice(0, MAX_LIST_ITEMS).map(renderItem)}</tbody></table></div>
    ${items.length > MAX_LIST_ITEMS && html`<p class="muted">The saved file has the rest too.</p>`}
  </details>`;
}

function DecisionLists() {
  const staleCount = review.earlier.filter((decision) => decision.stale).length;
  const earlier = d3.sort(review.earlier.keys(), (index) => !review.earlier[index].stale);
  const earlierTitle =
    formatCount(earlier.length, "earlier decision") +
    (staleCount ? `, ${staleCount} stale and not applied` : "");
  const decisions = listEffectiveDecisions();
  const notes = review.earlierNotes;
  return html`
    <${DecisionList} id="new-decisions" title="${formatCount(decisions.length, "decision")} made in this page" items=${decisions} renderItem=${renderNewDecision} />
    <${DecisionList} id="decided" title=${earlierTitle} items=${earlier} renderItem=${renderEarlierDecision} isInitiallyOpen=${staleCount > 0} />
    <${DecisionList} id="earlier-notes" title=${formatCount(notes.length, "earlier note")} items=${notes} renderItem=${renderEarlierNote} />`;
}
