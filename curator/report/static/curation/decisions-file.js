// The decisions file: the earlier one with its comments, then this page's decisions and notes.

const ENTRY_KEYS =
  "id fingerprint row whole_table column column_number rule old set keep drop note".split(" ");
const REVOKE_DELAY = 60_000; // milliseconds; the download may wait for a file dialog

const findingsByNoteKey = d3.group(findings, (finding) => getNoteKey(getNoteSubject(finding)));

function getColumnKey(column) {
  if (column == null) return {};
  const { header } = columns[column];
  const isShared = columnsByHeader.get(header.trim()).length > 1;
  return { column: header, column_number: isShared ? column + 1 : undefined };
}

/** A value that is set although it fails a rule takes two entries. */
function buildEntries({ kind, name, column, old, value, rules }, note) {
  if (kind === "drop") return [{ ...name, drop: true, note }];
  const cell = { ...name, ...getColumnKey(column), old };
  const keep = { ...cell, rule: rules.length > 1 ? rules : rules[0], keep: true };
  if (kind === "keep") return [{ ...keep, note }];
  return [{ ...cell, set: value, note }, ...(rules.length ? [{ ...keep, old: value }] : [])];
}

function overridesDecision(decision, earlier) {
  if (decision.kind === "drop" || earlier.entry.drop) return true;
  if (!earlier.row || decision.column == null || decision.column !== earlier.column) return false;
  return decision.kind === "set" || ("set" in earlier.entry && decision.old !== earlier.entry.set);
}

function isOverruled(index) {
  const earlier = review.earlier[index];
  const inRow = (!earlier.stale && decisionsByRow.get(earlier.row)) || [];
  return inRow.some((decision) => overridesDecision(decision, earlier));
}

/** This page's decisions in row order. Those under a drop wait in the history. */
const listEffectiveDecisions = () =>
  d3.sort(decisionsByRow, ([row]) => row ?? 0).flatMap(([row, inRow]) => getDrop(row) ?? inRow);

/** Group this page's notes by the decision that carries them, or undefined if none does. */
function groupNotesByDecision() {
  const notes = Object.values(work.notes).filter(({ text }) => text.trim());
  return d3.group(notes, (note) => {
    if (!note.rule) return getDrop(note.row);
    const finding = findingsByNoteKey.get(getNoteKey(note))?.[0];
    return finding && getDecision(finding);
  });
}

/** JSON is YAML, but for a few characters that YAML wants escaped. */
function quoteYaml(value) {
  const escapeCharacter = (character) =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(
    /[\u007f-\u00a0\u2028\u2029\ufeff\ufffe\uffff]/g,
    escapeCharacter,
  );
}

/** The comment that says which row a fingerprint stands for. */
function buildRowComment({ entry, row }) {
  const name = row && entry.fingerprint && truncateText(getRowName(row), 60);
  return name ? `# ${name.replace(/[\p{C}\p{Z}]/gu, " ").trim()}` : undefined;
}

/** The lines of one entry. The comments of one that is removed stay. */
function formatEntry({ entry, row, above = [], beside = [], isRemoved }) {
  const rowComment = buildRowComment({ entry, row });
  if (isRemoved) return [...above, ...beside.filter((comment) => comment !== rowComment)];
  const pairs = ENTRY_KEYS.filter((key) => entry[key] !== undefined).map(
    (key) => `${key}: ${quoteYaml(entry[key])}`,
  );
  const line = [`- {${pairs.join(", ")}}`, beside.at(-1) ?? rowComment ?? []].flat().join("  ");
  return [...above, ...beside.slice(0, -1), line];
}

function formatList(key, items) {
  const lines = items.flatMap(formatEntry).map((line) => `  ${line}`);
  return [`${key}:${items.some(({ isRemoved }) => !isRemoved) ? "" : " []"}`, ...lines];
}

function formatDecisionsFile() {
  const notesByDecision = groupNotesByDecision();
  const decisions = [
    ...review.earlier.map((earlier, index) => ({
      ...earlier,
      isRemoved: isWithdrawn(index) || isOverruled(index),
    })),
    ...listEffectiveDecisions().flatMap((decision) => {
      const note = notesByDecision
        .get(decision)
        ?.map(({ text }) => text)
        .join("; ");
      return buildEntries(decision, note).map((entry) => ({ entry, row: decision.row }));
    }),
  ];
  const editedNotes = new Set(
    Object.keys(work.notes).flatMap((key) => earlierNotesByKey.get(key) ?? []),
  );
  const notes = [
    ...review.earlierNotes.map((note) => ({ ...note, isRemoved: editedNotes.has(note) })),
    ...(notesByDecision.get(undefined) ?? []).map(({ name, row, column, rule, text }) => ({
      entry: { ...name, ...getColumnKey(column), rule, note: text },
      row,
    })),
  ];
  const lines = [
    review.comments.header ?? [],
    "version: 1",
    `table: ${quoteYaml(review.table)}`,
    formatList("decisions", decisions),
    notes.length ? formatList("notes", notes) : [],
    review.comments.footer ?? [],
  ];
  return `${lines.flat().join("\n")}\n`;
}

/** FNV-1a, with the length: enough to tell whether a text is the one that was saved. */
function computeDigest(text) {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return `${text.length}:${hash}`;
}

const initialDigest = computeDigest(formatDecisionsFile());
const getFileDigest = memoizeLast(() => computeDigest(formatDecisionsFile()));
const hasUnsavedWork = () =>
  getFileDigest(decisionsByKey, work.notes) !== (work.savedDigest ?? initialDigest);

const markSaved = () => storeWork({ savedDigest: getFileDigest(decisionsByKey, work.notes) });

/** Start the download. A browser that refuses it does not tell the page. */
function downloadDecisions() {
  const href = URL.createObjectURL(new Blob([formatDecisionsFile()], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: review.file }).click();
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_DELAY);
  markSaved();
}
