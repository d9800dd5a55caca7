// The reviewer's work: a history of steps with a cursor, and notes. The browser stores both.
// A step is {label, focus, changes}, and a change is [key, value], where null removes the key.
// The decisions in force are the changes before the cursor. Undo never erases a note.

const STORAGE_PREFIX = `curator:${review.tableKey}:`;
const STORAGE_KEY = STORAGE_PREFIX + review.runKey;
const work = { steps: [], cursor: 0, notes: {}, savedDigest: null, isChangedSinceSave: false };
let decisionsByKey = new Map();
let decisionsByRow = new Map();
let isStorageAvailable = true;

function replaySteps({ steps, cursor }) {
  const values = new Map();
  steps.slice(0, cursor).forEach(({ changes }, step) => {
    for (const [key, value] of changes) {
      values.delete(key);
      if (value) values.set(key, { ...value, key, step });
    }
  });
  return values;
}

function replayHistory() {
  decisionsByKey = replaySteps(work);
  decisionsByRow = d3.group(listDecisions(), (decision) => decision.row);
}

const listDecisions = () => [...decisionsByKey.values()].filter(({ kind }) => kind !== "withdraw");

/** After a failed write the stored work is out of date, so it is not read again. */
function loadWork() {
  try {
    if (isStorageAvailable) Object.assign(work, JSON.parse(localStorage.getItem(STORAGE_KEY)));
  } catch {
    isStorageAvailable = false;
  }
  replayHistory();
}

function storeWork(changes) {
  Object.assign(work, changes);
  if (["cursor", "notes", "savedDigest"].some((key) => key in changes))
    work.isChangedSinceSave = !("savedDigest" in changes);
  if ("cursor" in changes) replayHistory();
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(work));
    isStorageAvailable = true;
  } catch {
    isStorageAvailable = false;
  }
}

/** Append a step, in place of those that were undone. A step that changes nothing is ignored. */
function recordStep(step) {
  if (!step.changes.length) return;
  storeWork({ steps: [...work.steps.slice(0, work.cursor), step], cursor: work.cursor + 1 });
}

/** Undo (offset -1) or redo (offset 1) one step, and return it if there was one. */
function moveCursor(offset) {
  const step = work.steps[offset < 0 ? work.cursor - 1 : work.cursor];
  if (step) storeWork({ cursor: work.cursor + offset });
  return step;
}
