// The list of findings: filters and groups.

const INITIAL_FINDING_COUNT = 5;
const EXPANDED_GROUP_COUNT = 8;
const MAX_LIST_ITEMS = 500;
const MAX_PRINTED_FINDINGS = 25;
const SEVERITIES = { error: "rejected", warning: "warning", info: "note" };
const FILTERS = {
  severity: (finding) =>
    ({ error: "Errors", warning: "Warnings", info: "Notes" })[finding.group.severity],
  stage: (finding) => run.stages[finding.group.stage],
  rule: (finding) => run.detectors[finding.group.rule] ?? finding.group.rule,
  column: (finding) => (finding.column == null ? finding.columns : [finding.column]).map(getLabel),
  file: (finding) => getFileName(finding.row) || [],
  source: (finding) => finding.source || [],
  status: (finding) => (getDecision(finding) ? "Settled" : "Unsettled"),
};

const view = {
  filters: {},
  search: "",
  open: null,
  typing: false,
  printing: false,
  hasMoved: true, // whether the reviewer chose another finding since the last step
  lengths: new Map(
    groups.map((group, index) => [
      group,
      group.severity !== "info" && index < EXPANDED_GROUP_COUNT ? INITIAL_FINDING_COUNT : 0,
    ]),
  ),
};

const getSearchText = memoize(({ row, message, hypothesis, group }) => {
  const cells = row ? columns.map((_, column) => getOriginalCell(row, column)) : [];
  return [
    `row ${row ?? ""}`,
    message,
    hypothesis,
    getFileName(row),
    group.title,
    group.rule,
    ...cells,
  ]
    .join("\n")
    .toLowerCase();
});

function listMatchingFindings() {
  const chosen = Object.entries(view.filters).filter(([, value]) => value);
  const search = view.search.toLowerCase().trim();
  const row = parseRowQuery(search);
  const isFound = (finding) =>
    row
      ? finding.lines.some((line) => line.row === row)
      : search.split(/\s+/).every((word) => getSearchText(finding).includes(word));
  return findings.filter(
    (finding) =>
      chosen.every(([name, value]) => [FILTERS[name](finding)].flat().includes(value)) &&
      (!search || isFound(finding)),
  );
}

function applyFilters(changes) {
  Object.assign(view, changes, { hasMoved: true });
  const matches = listMatchingFindings();
  if (!matches.includes(view.open)) revealFinding(matches[0] ?? null);
  renderPage();
}

function Filter({ name }) {
  const values = findings.flatMap(FILTERS[name]);
  const counts = d3.rollup(
    values,
    (members) => members.length,
    (value) => value,
  );
  const chosen = view.filters[name] ?? "";
  if (chosen && !counts.has(chosen)) counts.set(chosen, 0);
  if (!counts.size) return null;
  const choose = ({ target }) =>
    applyFilters({ filters: { ...view.filters, [name]: target.value } });
  const options = d3
    .sort(counts, ([, count]) => (name === "source" ? -count : 0))
    .slice(0, MAX_LIST_ITEMS);
  return html`<select aria-label=${name} class=${chosen ? "chosen" : ""} value=${chosen} onChange=${choose}>
    <option value="">Any ${name}</option>
    ${options.map(([value, count]) => html`<option value=${value}>${truncateText(value, 60)} (${count})</option>`)}
  </select>`;
}

function GroupActions({ members }) {
  const renderButton = (action, targets, formatLabel) => {
    const click = () => runGroupAction(action, members);
    return (
      targets.length > 0 && html`<button onClick=${click}>${formatLabel(targets.length)}</button>`
    );
  };
  const withdrawable = listGroupWithdrawable(members);
  const noun = { drop: "drop", keep: "keep", set: "correction" }[withdrawable[0]?.kind];
  return html`<div class="actions screen-only">
    ${renderButton("accept", listGroupTargets("accept", members), (count) => `Accept ${formatCount(count, "suggestion")}`)}
    ${renderButton("keep", listGroupTargets("keep", members), (count) => `Keep all ${count}`)}
    ${renderButton("drop", listGroupTargets("drop", members), (count) => `Drop all ${count}`)}
    ${renderButton("withdraw", withdrawable, (count) => `Undo ${formatCount(count, noun)}`)}
  </div>`;
}

function Group({ group, members }) {
  const isAlarm = group.severity !== "info";
  const length = view.printing ? (isAlarm ? MAX_PRINTED_FINDINGS : 0) : view.lengths.get(group);
  const resize = (to) => {
    view.lengths.set(group, to);
    renderPage();
  };
  const isOpen = (finding, index) => (view.printing ? index === 0 : finding === view.open);
  const settled = members.filter(getDecision).length;
  const [hidden, omittedCount] = [members.length - length, group.total - group.findings.length];
  const count =
    members.length < group.findings.length
      ? `${members.length} of ${formatCount(group.total, "finding")}`
      : formatCount(group.total, "finding");
  const toggle = () => resize(length ? 0 : INITIAL_FINDING_COUNT);
  const renderFinding = (finding, index) =>
    html`<${Finding} key=${findings.indexOf(finding)} finding=${finding} isOpen=${isOpen(finding, index)} />`;
  const more = html`<button class="more" onClick=${() => resize(length + 50)}>
    ${view.printing ? `And ${hidden} more` : `Show ${Math.min(hidden, 50)} more`}
  </button>`;
  const omittedNotice = html`<p class="more muted">
    ${omittedCount.toLocaleString("en")} more of this kind are only in <code>audit.jsonl</code>.
  </p>`;
  return html`<div class="group ${group.severity}">
    <div class="heading">
      <button class="fold" aria-expanded=${String(length > 0)} onClick=${toggle}>
        <span class="badge ${group.severity}">${SEVERITIES[group.severity]}</span>
        <b>${group.title}</b>
        <span class="muted">${count}${settled ? `, ${settled} settled` : ""}</span>
      </button>
      ${length > 0 && members.length > 1 && html`<${GroupActions} members=${members} />`}
    </div>
    <ul>${members.slice(0, length).map(renderFinding)}</ul>
    ${length > 0 && [hidden > 0 && more, omittedCount > 0 && omittedNotice]}
  </div>`;
}

const isFiltered = () => Boolean(view.search) || Object.values(view.filters).some(Boolean);

function Filters() {
  const clear = () => applyFilters({ filters: {}, search: "" });
  return html`<div class="filters screen-only">
    <input
      type="search"
      aria-label="Search"
      placeholder="Search: a formula, row 12…"
      value=${view.search}
      onInput=${({ target }) => applyFilters({ search: target.value })}
    />
    ${Object.keys(FILTERS).map((name) => html`<${Filter} name=${name} />`)}
    ${isFiltered() && html`<button onClick=${clear}>Clear</button>`}
  </div>`;
}

function Review() {
  const matches = d3.groups(listMatchingFindings(), (finding) => finding.group);
  const renderGroups = (notes) =>
    matches
      .filter(([group]) => (group.severity === "info") === notes)
      .map(
        ([group, members]) =>
          html`<${Group} key=${groups.indexOf(group)} group=${group} members=${members} />`,
      );
  const notes = renderGroups(true);
  const none = isFiltered() ? "No finding fits." : "There are no findings.";
  const rowCount =
    !matches.length && view.search.trim() ? d3.sum(rows.numbers, buildRowSearch(view.search)) : 0;
  const tableLink = html`<button class="link" onClick=${() => searchTable(view.search)}>
    ${rowCount ? `Show ${formatCount(rowCount, "matching row")} in the table` : "Look in the table"}
  </button>`;
  return html`
    <${OtherWork} />
    ${findings.length > 0 && html`<${Filters} />`}
    ${!matches.length && html`<p class="note info">${none} ${view.search.trim() && tableLink}</p>`}
    <div>${renderGroups(false)}</div>
    ${notes.length > 0 && html`<h3>Notes <span class="muted">ask for no decision</span></h3>`}
    <div>${notes}</div>
    <${DecisionLists} />`;
}
