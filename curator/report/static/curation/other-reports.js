// Unsaved work in other reports of this table. A new run replaces report.html, which would strand
// that work, so the page offers to take it over.

function readOtherWorks() {
  try {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(STORAGE_PREFIX) && key !== STORAGE_KEY)
      .map((key) => JSON.parse(localStorage.getItem(key)))
      .filter((other) => other.isChangedSinceSave);
  } catch {
    return [];
  }
}

const otherWorks = readOtherWorks();
const formatEffect = (entry) => formatEntry({ entry: { ...entry, note: undefined } }).join();
const getEarlierEffects = memoize(
  () => new Set(review.earlier.map(({ entry }) => formatEffect(entry))),
);

/** The other reports' decisions and notes that this page lacks, as [key, value] pairs. */
const listMissingWork = memoizeLast(() => {
  const isNew = (decision) =>
    decision.kind !== "withdraw" &&
    !decisionsByKey.has(decision.key) &&
    !getEarlierEffects().has(formatEffect(buildEntries(decision)[0]));
  const decisions = otherWorks.flatMap((other) => [...replaySteps(other)]);
  const notes = otherWorks.flatMap((other) => Object.entries(other.notes));
  const isCarried = (text) => review.earlier.some(({ entry }) => entry.note === text);
  return {
    changes: [...new Map(decisions.filter(([, decision]) => isNew(decision)))],
    notes: notes.filter(([, note]) => note.text && !getNote(note) && !isCarried(note.text)),
  };
});

function OtherWork() {
  const { changes, notes } = listMissingWork(decisionsByKey, work.notes);
  const digest = computeDigest(JSON.stringify([changes, notes]));
  if (!(changes.length + notes.length) || digest === work.ignoredDigest) return null;
  const takeOver = () => {
    storeWork({ notes: { ...work.notes, ...Object.fromEntries(notes) } });
    commitStep({ label: "Take over another report's decisions", changes, isGroupAction: true });
    renderPage();
  };
  const ignore = () => {
    storeWork({ ignoredDigest: digest });
    renderPage();
  };
  return html`<p class="note warning screen-only">
    Another report of this table has ${formatCount(changes.length, "decision")} and ${formatCount(notes.length, "note")} that this page lacks.${" "}
    <button onClick=${takeOver}>Add them here</button> <button onClick=${ignore}>Ignore</button>
  </p>`;
}
