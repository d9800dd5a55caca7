// The form in which a cell's new value is typed, and the checks that it makes at once.

const PLAIN_NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

function normalizeValue(text, column) {
  const trimmed = text.trim();
  return columns[column].numeric ? trimmed.replaceAll("−", "-") : trimmed;
}

function describeRange({ allowed: [low, high], isOpen }) {
  const lower = low != null && `${isOpen[0] ? "above" : "at least"} ${formatTick(low)}`;
  const upper = high != null && `${isOpen[1] ? "below" : "at most"} ${formatTick(high)}`;
  return [lower, upper].filter(Boolean).join(" and ");
}

/** Why the next run would fail `text` in `column`: {message, canKeep}, or null. */
function findValueProblem(text, column) {
  const { label, numeric, comma, allowed, isOpen, isInteger, isRequired, values } = columns[column];
  const keepable = (message) => ({ message, canKeep: true });
  if (!text) return isRequired ? keepable(`${label} cannot be empty.`) : null;
  if (!numeric) {
    const isAllowed = !values?.length || values.includes(text);
    return isAllowed
      ? null
      : keepable(`${label} must be one of ${truncateText(values.join(", "), 200)}.`);
  }
  const value = parseNumber(text, column);
  if (!PLAIN_NUMBER.test(comma ? text.replace(",", ".") : text) || Number.isNaN(value))
    return {
      message: `“${truncateText(text, 40)}” is not a number. Type one such as 1.5 or 2e-3, in the unit of ${label}.`,
    };
  const [low, high] = [allowed[0] ?? -Infinity, allowed[1] ?? Infinity];
  if ((isOpen[0] ? value <= low : value < low) || (isOpen[1] ? value >= high : value > high))
    return keepable(`${label} must be ${describeRange(columns[column])}.`);
  return isInteger && value % 1 ? keepable(`${label} must be a whole number.`) : null;
}

/** `onSet(column, value, rules)` gets the rules under which the value is kept although it fails. */
function ValueForm({ row, initialColumn, onSet, onCancel }) {
  const input = useRef();
  const isTooLong = (column) => [...getDecidedCell(row, column)].length > run.longestCell;
  const getInitialState = (column) => ({
    column,
    text: isTooLong(column) ? "" : getDecidedCell(row, column),
  });
  const [{ column, text, isEdited }, setState] = useState(() => getInitialState(initialColumn));
  useLayoutEffect(() => {
    input.current.focus({ preventScroll: true });
    input.current.select();
  }, [column]);
  const value = normalizeValue(text, column);
  const problem = isEdited && findValueProblem(value, column);
  const handleSubmit = (event) => {
    event.preventDefault();
    const typed = normalizeValue(input.current.value, column);
    if (!typed && isTooLong(column) && !isEdited) onCancel();
    else if (findValueProblem(typed, column)) setState({ column, text: typed, isEdited: true });
    else onSet(column, typed, []);
  };
  const { equations, name } = columns[column];
  const caution =
    equations.length > 0 &&
    `The next run rejects or changes this row unless ${equations.join(", and ")}.`;
  return html`<form class="value" onSubmit=${handleSubmit} onKeyDown=${({ key }) => key === "Escape" && onCancel()}>
    <div class="actions">
      <select aria-label="Column" value=${column} onChange=${({ target }) => setState(getInitialState(Number(target.value)))}>
        ${columns.map(({ label }, index) => html`<option value=${index}>${label}</option>`)}
      </select>
      <input
        ref=${input}
        aria-label="New value"
        aria-invalid=${String(Boolean(problem))}
        placeholder=${isTooLong(column) ? "too long to show; this replaces it" : "empty"}
        autocomplete="off"
        value=${text}
        onInput=${({ target }) => setState({ column, text: target.value, isEdited: true })}
      />
      <button class="primary">Set</button>
      <button type="button" onClick=${onCancel}>Cancel</button>
    </div>
    ${
      problem
        ? html`<p class="note error small" role="alert">${problem.message + " "}
          ${problem.canKeep && html`<button type="button" onClick=${() => onSet(column, value, [name])}>Use it anyway</button>`}
        </p>`
        : caution && html`<p class="muted small">${caution}</p>`
    }
  </form>`;
}

function NoteInput({ subject }) {
  const handleInput = ({ target }) => {
    setNote(subject, target.value);
    renderPage();
  };
  return html`<input
    class="remark"
    aria-label=${subject.rule ? "Note" : "Remark on the row"}
    placeholder="Note (optional), such as: checked against Fig. 3"
    value=${getNote(subject)}
    onInput=${handleInput}
  />`;
}
