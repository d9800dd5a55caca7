// Records a decision for each conflict, and saves them with those that the merge was given.
"use strict";
const earlierDecisions = JSON.parse(document.getElementById("decisions").textContent);
const cards = [...document.querySelectorAll(".conflict")];
const saveButton = document.getElementById("save");
let hasUnsavedChanges = false;

const getPressedButton = (card) => card.querySelector('button[aria-pressed="true"]');

function toggleChoice(card, value) {
  const previous = getPressedButton(card);
  for (const button of card.querySelectorAll("button")) {
    button.ariaPressed = String(button.dataset.value === value && button !== previous);
  }
  const badge = card.querySelector(".badge");
  badge.hidden = !getPressedButton(card);
  badge.textContent = getPressedButton(card)?.textContent ?? "";
  saveButton.textContent = `Save decisions (${cards.filter(getPressedButton).length})`;
  hasUnsavedChanges = true;
}

function buildDecision(card) {
  const { value } = getPressedButton(card).dataset;
  const { formula, property, conditions } = JSON.parse(card.dataset.key);
  return {
    formula,
    property,
    conditions: Object.keys(conditions).length ? conditions : undefined,
    ...(value === "" ? { drop: true } : { use: Number(value) }),
    note: card.querySelector("input").value.trim() || undefined,
  };
}

function saveDecisions() {
  const decisions = [...earlierDecisions, ...cards.filter(getPressedButton).map(buildDecision)];
  // JSON is YAML in flow style.
  const lines = decisions.map((decision) => `  - ${JSON.stringify(decision)}\n`);
  const file = new Blob(["version: 1\nconflicts:\n", ...lines], { type: "text/yaml" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: "conflicts.yaml" }).click();
  hasUnsavedChanges = false;
}

for (const card of cards) {
  card.addEventListener("click", ({ target }) => {
    if (target.dataset.value !== undefined) toggleChoice(card, target.dataset.value);
  });
}
saveButton.addEventListener("click", saveDecisions);
addEventListener("beforeunload", (event) => hasUnsavedChanges && event.preventDefault());
