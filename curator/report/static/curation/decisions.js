// What each choice changes in the history. A decision is {kind, row, column, name, ...}: a row has
// at most one drop, and a cell at most one set or keep. `name` is its row's key in the file.

const getDropKey = (row) => `drop|${row}`;
const getCellKey = (row, column) => `cell|${row}|${column}`;
const getKeepKey = ({ row, column, group }) =>
  row && column != null ? getCellKey(row, column) : `keep|${row}|${column}|${group.rule}`;
const getWithdrawalKey = (index) => `withdraw|${index}`;

const getDrop = (row) => decisionsByKey.get(getDropKey(row));
const getProposedValue = (finding) => finding.suggestion ?? finding.new;
const isRespelling = (finding) => finding.group.severity === "info" && finding.new != null;

/** The cell's text with this page's decisions applied. */
function getDecidedCell(row, column) {
  const decision = decisionsByRow.has(row) && decisionsByKey.get(getCellKey(row, column));
  return decision?.kind === "set" ? decision.value : getCell(row, column);
}

/** The decisions that settle one audit line, a dropped row first. */
function listLineDecisions(line) {
  const isResolving = ({ kind, key, finding, rules }) =>
    kind !== "drop" &&
    (finding === line.key || key === getKeepKey(line)) &&
    !(kind === "keep" && isRespelling(line) && !rules.includes(line.group.rule));
  return [getDrop(line.row) ?? [], decisionsByRow.get(line.row)?.filter(isResolving) ?? []].flat();
}

/** The decision that settles a finding. One of many cells is settled when all of them are. */
function getDecision(finding) {
  const [first] = listLineDecisions(finding);
  if (finding.lines.length === 1 || (first && !finding.row)) return first;
  const cells = finding.lines.filter((line) => line.row);
  const isSettled = cells.length && cells.every((line) => listLineDecisions(line).length);
  return isSettled ? listLineDecisions(cells[0])[0] : undefined;
}

/** The decisions that withdrawing would remove: under a drop, the others stay. */
function listWithdrawable(finding) {
  const decisions = finding.lines.flatMap((line) => {
    const resolving = listLineDecisions(line);
    return resolving[0]?.kind === "drop" ? resolving[0] : resolving;
  });
  return [...new Set(decisions)];
}

const hasProposal = (line) =>
  line.row && line.column != null && getProposedValue(line) != null && !isRespelling(line);

function isActionAllowed(action, finding) {
  if (action === "keep") return finding.group.keepable;
  if (action === "withdraw") return listWithdrawable(finding).length > 0;
  if (action === "accept") return finding.lines.some(hasProposal);
  return action === "type" ? Boolean(finding.row) : finding.lines.some((line) => line.row);
}

/** The {rule: reason} that a kept row would break with this line's suggestion. */
function getBrokenRules(line) {
  const hasOtherChange = decisionsByRow
    .get(line.row)
    ?.some(
      ({ kind, column, finding }) =>
        kind === "set" && column !== line.column && finding !== line.key,
    );
  return { ...line.breaks, ...(hasOtherChange && line.breaksTogether) };
}

const listBrokenRules = (finding) =>
  Object.entries(Object.assign({}, ...finding.lines.map(getBrokenRules)));

const isWithdrawn = (index) => decisionsByKey.has(getWithdrawalKey(index));
const earlierByRow = d3.group(review.earlier.keys(), (index) => review.earlier[index].row);

function getEarlierValue(row, column) {
  const index = earlierByRow.get(row)?.find((index) => {
    const earlier = review.earlier[index];
    return (
      earlier.column === column && "set" in earlier.entry && !earlier.stale && !isWithdrawn(index)
    );
  });
  return review.earlier[index]?.entry.set;
}

/** The keys that name a row in a decisions file. */
function getRowKey(row) {
  if (!row) return { whole_table: true };
  const fingerprint = rows.fingerprints[indexByRow.get(row)];
  return fingerprint
    ? { fingerprint }
    : { id: getOriginalCell(row, roles.id).replace(/^ +| +$/g, "") };
}

/** Deciding on a cell of a dropped row brings the row back. */
function buildCellChanges(key, { row, column, old, ...fields }) {
  const isQuotable = row && column != null && [...old].length <= run.longestCell;
  const decision = {
    ...fields,
    row,
    column,
    name: getRowKey(row),
    old: isQuotable ? old : undefined,
  };
  return [...(getDrop(row) ? [[getDropKey(row), null]] : []), [key, decision]];
}

/** `rules` are those under which the new value is kept although it fails them. */
const buildSetChanges = (row, column, value, rules = [], finding = undefined) =>
  buildCellChanges(getCellKey(row, column), {
    ...{ kind: "set", row, column, value, rules, finding },
    old: getOriginalCell(row, column),
  });

const buildDropChanges = (row) =>
  getDrop(row)
    ? []
    : [[getDropKey(row), { kind: "drop", row, column: null, name: getRowKey(row) }]];

function buildKeepChanges(line) {
  const { row, column = null, group } = line;
  const key = getKeepKey(line);
  const previous = decisionsByKey.get(key);
  const alsoFailed = group.stage === "relation" ? (line.rules ?? []) : [];
  const rules = [
    ...new Set([previous?.kind === "keep" ? previous.rules : [], group.rule, alsoFailed].flat()),
  ];
  const old = column == null ? "" : (getEarlierValue(row, column) ?? getOriginalCell(row, column));
  return buildCellChanges(key, { kind: "keep", row, column, old, rules, finding: line.key });
}

/** The changes that accept, keep or drop the `lines` of a finding. */
function buildActionChanges(action, finding, lines = finding.lines) {
  if (action === "keep") return (finding.row ? lines : [finding]).flatMap(buildKeepChanges);
  if (action === "drop")
    return [...new Set(lines.map(({ row }) => row))].filter(Boolean).flatMap(buildDropChanges);
  const dismissal = !finding.row && decisionsByKey.has(getKeepKey(finding));
  const sets = lines.filter(hasProposal).flatMap((line) => {
    const rules = Object.keys(getBrokenRules(line));
    return buildSetChanges(line.row, line.column, getProposedValue(line), rules, finding.key);
  });
  return dismissal ? [[getKeepKey(finding), null], ...sets] : sets;
}

/** The findings that an action on a group takes. It overrides no decision and hides no warning. */
function listGroupTargets(action, members) {
  const acceptedRows = new Set();
  return members.filter((finding) => {
    if (!isActionAllowed(action, finding) || getDecision(finding)) return false;
    const { lines } = finding;
    if (action === "drop") return !lines.some(({ row }) => row && decisionsByRow.has(row));
    if (isActionAllowed("withdraw", finding)) return false;
    if (action !== "accept") return true;
    const isConflicting = lines.some((line) => line.breaksTogether && acceptedRows.has(line.row));
    if (isConflicting || listBrokenRules(finding).length) return false;
    for (const { row } of lines) acceptedRows.add(row);
    return true;
  });
}

/** The decisions on `members` from their last group action, or else from their last step. */
function listGroupWithdrawable(members) {
  const decisions = [...new Set(members.flatMap(listWithdrawable))];
  const fromGroup = decisions.filter(({ step }) => work.steps[step].isGroupAction);
  const lastStep = d3.max(fromGroup.length ? fromGroup : decisions, ({ step }) => step);
  return decisions.filter(({ step }) => step === lastStep);
}

const buildWithdrawalChanges = (decisions) => decisions.map(({ key }) => [key, null]);

// A note is about a finding, or about a row if its subject has no rule.
const getNoteKey = ({ row, column, rule }) =>
  JSON.stringify([row ?? null, column ?? null, rule ?? null]);
const getNoteSubject = ({ row, column, group }) => ({ row, column, rule: group?.rule });

const earlierNotesByKey = d3.group(
  review.earlierNotes.filter(({ row, entry }) => row || entry.whole_table),
  ({ row, column, entry }) => getNoteKey({ row, column, rule: entry.rule }),
);

function getNote(subject) {
  const key = getNoteKey(subject);
  return (
    work.notes[key]?.text ??
    earlierNotesByKey
      .get(key)
      ?.map(({ entry }) => entry.note)
      .join("; ") ??
    ""
  );
}

function setNote(subject, text) {
  const note = { ...subject, name: getRowKey(subject.row), text };
  storeWork({ notes: { ...work.notes, [getNoteKey(subject)]: note } });
}
