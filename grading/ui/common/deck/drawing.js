// A card's buttons and boxes. Its HTML comes escaped from the server, and all else is set as text.

function keyButton({ label, shortcut, primary, disabled, help }, press) {
  const button = element("button", primary ? "sm-key sm-primary" : "sm-key", label);
  Object.assign(button, { type: "button", disabled: Boolean(disabled), title: help ?? "" });
  button.dataset.label = label;
  if (shortcut) {
    const cap = element("kbd", "", shortcut);
    cap.setAttribute("aria-hidden", "true");
    button.setAttribute("aria-keyshortcuts", shortcut);
    button.append(cap);
  }
  // The second half of a double click would land on the next card.
  button.addEventListener("click", (event) => event.detail < 2 && press());
  return button;
}

function noteBox({ label, hint }, text) {
  const box = Object.assign(element("input", "sm-box"), { type: "text", placeholder: hint, value: text });
  box.setAttribute("aria-label", label);
  return box;
}

// `give` gets the field of the choice that the form fills.
function choiceForm({ fills, label, submit, options, help }, text, give, close) {
  const form = element("form", "sm-form");
  let value;
  if (fills === "points") {
    const ticks = options.map((point) => Object.assign(element("input"), { type: "checkbox", value: point }));
    const group = element("fieldset", "sm-keys");
    group.append(element("legend", "sm-quiet", label));
    for (const tick of ticks) group.appendChild(element("label", "sm-text", tick.value)).prepend(tick);
    form.append(group);
    value = () => ticks.filter((tick) => tick.checked).map((tick) => tick.value);
  } else {
    const box = Object.assign(element(fills === "text" ? "textarea" : "input", "sm-box"), { required: true });
    Object.assign(box, fills === "text" ? { value: text } : { type: "number", min: 0, step: "any" });
    box.setAttribute("aria-label", label);
    form.append(element("div", "sm-quiet", label), box);
    value = () => (fills === "text" ? box.value : box.valueAsNumber);
  }
  const buttons = element("div", "sm-keys");
  buttons.append(element("button", "sm-key sm-primary", submit), keyButton({ label: "Cancel" }, close));
  form.append(...(help ? [element("div", "sm-quiet", help)] : []), buttons);
  form.onsubmit = (event) => {
    event.preventDefault();
    give({ [fills]: value() });
  };
  form.addEventListener("keydown", (event) => event.key === "Escape" && close());
  return form;
}

// A digit goes by its place on the keyboard, since some layouts need Shift to type one.
function shortcutOf(event) {
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  return digit ? `${event.shiftKey ? "Shift+" : ""}${digit}` : event.key.toUpperCase();
}

// Once a filter or a switch elsewhere on the page has been set, the keys go back to the card.
function handBackKeys(root) {
  const handBack = () => {
    const box = document.activeElement;
    if (root.isConnected && !root.contains(box)) setTimeout(() => box?.matches("input") && box.blur(), 50);
  };
  addEventListener("keyup", (event) => ["Enter", "Escape"].includes(event.key) && handBack(), true);
  // A click with no detail came from the space bar, and its user needs the focus to stay in sight.
  const isChoice = (event) => event.detail && event.target.closest?.("[role=option], [data-testid=stCheckbox]");
  addEventListener("click", (event) => isChoice(event) && setTimeout(handBack), true);
}
