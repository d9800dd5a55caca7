// Mouse and keyboard handlers, and page initialization.

const reviewElement = document.getElementById("review");
const toolbarElement = document.getElementById("toolbar");
let isLastClickDecisive = false;

function renderPage() {
  render(html`<${Toolbar} />`, toolbarElement);
  render(html`<${Review} />`, reviewElement);
  renderTable();
}

/** Make a finding the open one, unfolding its group as far as it. */
function revealFinding(finding) {
  Object.assign(view, { open: finding, typing: false });
  if (!finding) return;
  const { group } = finding;
  const index = listMatchingFindings()
    .filter((candidate) => candidate.group === group)
    .indexOf(finding);
  view.lengths.set(group, Math.max(view.lengths.get(group), index + 1, INITIAL_FINDING_COUNT));
}

function openFinding(finding) {
  revealFinding(finding);
  renderPage();
  reviewElement.querySelector(".open > .line")?.focus({ preventScroll: true });
  reviewElement.querySelector(".open")?.scrollIntoView({ block: "nearest" });
}

function selectFinding(finding) {
  view.hasMoved = true;
  openFinding(finding);
}

/** Open a finding from elsewhere in the page, removing the filters if they hide it. */
function showFinding(finding) {
  if (!listMatchingFindings().includes(finding)) Object.assign(view, { filters: {}, search: "" });
  selectFinding(finding);
}

/** Notes ask for no decision, so settling the last warning does not lead on to them. */
function openNextAfter(finding) {
  const isCandidate = (candidate) =>
    !getDecision(candidate) &&
    (candidate.group.severity !== "info" || finding.group.severity === "info");
  const undecided = listMatchingFindings().filter(isCandidate);
  const index = findings.indexOf(finding);
  openFinding(
    undecided.find((candidate) => findings.indexOf(candidate) > index) ?? undecided[0] ?? finding,
  );
}

/** `step.focus` is where undoing it leads: {finding: key}, {row, column} or nothing. */
function commitStep(step) {
  if (!step.changes.length) return;
  recordStep(step);
  [view.hasMoved, toolbar.notice, isLastClickDecisive] = [false, `Last step: ${step.label}.`, true];
  renderPage();
}

function stepThroughHistory(offset) {
  const step = moveCursor(offset);
  if (!step) return;
  toolbar.notice = `${offset < 0 ? "Undone" : "Redone"}: ${step.label}.`;
  const finding = findings.find(({ key }) => key === step.focus?.finding);
  if (finding) showFinding(finding);
  else if (indexByRow.has(step.focus?.row)) openRow(step.focus.row, step.focus.column);
  else renderPage();
  view.hasMoved = false;
}

function commitFindingStep(verb, finding, changes) {
  const label = `${verb} ${getLocationAndName(finding)[0].toLowerCase()}`;
  commitStep({ label, focus: { finding: finding.key }, changes });
}

const ACTION_VERBS = { accept: "Correct", keep: "Keep", drop: "Drop" };

function runAction(action, finding) {
  if (!isActionAllowed(action, finding)) return;
  if (action === "type") {
    view.typing = true;
    return renderPage();
  }
  commitFindingStep(ACTION_VERBS[action], finding, buildActionChanges(action, finding));
  openNextAfter(finding);
}

function setFindingCell(finding, column, value, rules) {
  const { row, key } = finding;
  const isUnchanged = value === getDecidedCell(row, column).trim() && column !== finding.column;
  if (isUnchanged) return openFinding(finding);
  commitFindingStep("Correct", finding, buildSetChanges(row, column, value, rules, key));
  if (getDecision(finding)) openNextAfter(finding);
  else openFinding(finding);
}

function withdrawFinding(finding) {
  const changes = buildWithdrawalChanges(listWithdrawable(finding));
  commitFindingStep("Withdraw the decision on", finding, changes);
  openFinding(finding);
}

function runGroupAction(action, members) {
  const focus = { finding: (members.includes(view.open) ? view.open : members[0]).key };
  if (action === "withdraw") {
    const changes = buildWithdrawalChanges(listGroupWithdrawable(members));
    return commitStep({
      label: `Withdraw ${formatCount(changes.length, "decision")}`,
      focus,
      changes,
    });
  }
  const targets = listGroupTargets(action, members);
  const changes = targets.flatMap((finding) => buildActionChanges(action, finding));
  const label = `${ACTION_VERBS[action]} ${formatCount(targets.length, "finding")}`;
  commitStep({ label, focus, changes, isGroupAction: true });
}

/** U undoes the last step, unless the reviewer has since opened a finding that is decided. */
function getUndoCommand(isForGroup, isFindingActive) {
  const finding = view.hasMoved && isFindingActive && view.open;
  if (finding && isForGroup) {
    const members = listGroupMembers(finding);
    if (listGroupWithdrawable(members).length) return () => runGroupAction("withdraw", members);
  } else if (finding && isActionAllowed("withdraw", finding)) return () => withdrawFinding(finding);
  return () => stepThroughHistory(-1);
}

const listGroupMembers = ({ group }) =>
  listMatchingFindings().filter((finding) => finding.group === group);

function moveSelection(offset) {
  const matches = listMatchingFindings();
  selectFinding(matches[matches.indexOf(view.open) + offset] ?? view.open);
}

function isInView(element) {
  const box = element?.getBoundingClientRect();
  return box && box.bottom > 0 && box.top < innerHeight;
}

/** Down also leads into the list from above it. Past either end, the arrows scroll as usual. */
function getArrowCommand(offset, target) {
  const matches = listMatchingFindings();
  if (target.closest(".finding"))
    return matches[matches.indexOf(view.open) + offset] && (() => moveSelection(offset));
  const open = reviewElement.querySelector(".open") ?? reviewElement;
  const isAhead = offset > 0 && matches.length > 0 && open.getBoundingClientRect().top > 0;
  return isAhead && (() => selectFinding(matches.includes(view.open) ? view.open : matches[0]));
}

function getFieldCommand({ key, target }) {
  if (target.closest("form") || !["Escape", "Enter"].includes(key)) return null;
  if (key === "Enter" && !target.matches("input")) return null;
  if (tableElement.contains(target)) return focusGrid;
  return reviewElement.contains(target) && (() => openFinding(view.open));
}

function getKeyCommand(event) {
  const { key, target, shiftKey, repeat } = event;
  const letter = key?.toLowerCase();
  if (target.matches("input, select, textarea")) return getFieldCommand(event);
  if (event.altKey) return null;
  if (event.ctrlKey || event.metaKey) {
    const offset = { z: shiftKey ? 1 : -1, y: 1 }[letter];
    return offset && (() => stepThroughHistory(offset));
  }
  const isInTable = tableElement.contains(target);
  const isFindingActive = !isInTable && isInView(reviewElement.querySelector(".open"));
  if (key === "/")
    return () =>
      (
        (!isInTable && reviewElement.querySelector("[type=search]")) ||
        tableElement.querySelector("[type=search]")
      ).focus();
  if (letter === "s") return !repeat && saveAndRender;
  if (letter === "u") return !repeat && getUndoCommand(shiftKey, isFindingActive);
  if (letter === "r") return !repeat && (() => stepThroughHistory(1));
  if (isInTable) return target.matches(".sheet") && getGridCommand(key);
  const offset = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (offset) return getArrowCommand(offset, target);
  if (repeat || !isFindingActive) return null;
  if (letter === "n") return () => reviewElement.querySelector(".remark").focus();
  const finding = view.open;
  const action = Object.keys(ACTIONS).find((name) => ACTIONS[name] === letter);
  if (!action) return null;
  if (!shiftKey || action === "type") return () => runAction(action, finding);
  return () => {
    runGroupAction(action, listGroupMembers(finding));
    openNextAfter(finding);
  };
}

addEventListener("keydown", (event) => {
  const command = getKeyCommand(event);
  if (!command) return;
  event.preventDefault();
  command();
});

// A decision moves the page on, so the second click of a double click would hit something unseen.
addEventListener(
  "click",
  (event) => {
    if (event.detail <= 1) isLastClickDecisive = false;
    else if (isLastClickDecisive) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

addEventListener("beforeunload", (event) => {
  if (!isStorageAvailable && hasUnsavedWork()) event.preventDefault();
});

for (const link of document.querySelectorAll("a[data-rule]")) {
  const { row, rule, column } = link.dataset;
  const isLinkTarget = (finding) =>
    `${finding.row ?? ""}` === row &&
    finding.group.rule === rule &&
    (finding.column ?? -1) + 1 === Number(column);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    showFinding(alarms.find(isLinkTarget));
  });
}
for (const link of document.querySelectorAll("a[data-source]")) {
  link.addEventListener("click", () =>
    applyFilters({ filters: { source: link.dataset.source }, search: "" }),
  );
}
document.getElementById("copy-methods").addEventListener("click", ({ target }) => {
  const paragraph = document.getElementById("methods-text");
  getSelection().selectAllChildren(paragraph);
  navigator.clipboard?.writeText(paragraph.textContent).then(
    () => (target.textContent = "Copied"),
    () => {},
  );
});

const renderOverviewOnce = memoize(() =>
  render(html`<${Overview} />`, document.getElementById("overview")),
);

for (const [name, printing] of [
  ["beforeprint", true],
  ["afterprint", false],
]) {
  addEventListener(name, () => {
    view.printing = printing;
    renderPage();
    renderOverviewOnce();
  });
}
addEventListener("storage", () => {
  loadWork();
  renderPage();
});

loadWork();
revealFinding(alarms.find((finding) => !getDecision(finding)) ?? null);
renderPage();
setTimeout(renderOverviewOnce, 50);
