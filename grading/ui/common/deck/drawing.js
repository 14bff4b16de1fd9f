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

// Says what is wrong beside a box, as the browser does for one that is required.
function complain(box, message) {
  box.setCustomValidity(message);
  box.reportValidity();
  box.form.addEventListener("input", () => box.setCustomValidity(""), { once: true });
}

function ticksFor(form, { label, options }) {
  const ticks = options.map((point) => Object.assign(element("input"), { type: "checkbox", value: point }));
  const group = form.appendChild(element("fieldset", "sm-keys"));
  group.append(element("legend", "sm-quiet", label));
  for (const tick of ticks) group.appendChild(element("label", "sm-text", tick.value)).prepend(tick);
  return () => {
    const ticked = ticks.filter((tick) => tick.checked).map((tick) => tick.value);
    return ticked.length ? ticked : complain(ticks[0], "Tick the points that it makes.");
  };
}

// A box for numbers would drop the comma from 1,5.
function boxFor(form, { fills, label }, text) {
  const box = element(fills === "text" ? "textarea" : "input", "sm-box");
  Object.assign(box, { value: text, inputMode: fills === "text" ? "text" : "decimal" });
  box.setAttribute("aria-label", label);
  form.append(element("div", "sm-quiet", label), box);
  return () => {
    const typed = box.value.trim();
    if (fills === "text") return typed || complain(box, "Type the comment first.");
    const isNumber = /^(\d+[.,]?\d*|[.,]\d+)$/.test(typed);
    return isNumber ? Number(typed.replace(",", ".")) : complain(box, "Type a number from 0 up, such as 1.5.");
  };
}

// `give` gets the field of the choice that the form fills.
function choiceForm(asked, text, give, close) {
  const form = Object.assign(element("form", "sm-form"), { noValidate: true });
  const read = (asked.fills === "points" ? ticksFor : boxFor)(form, asked, text);
  if (asked.help) form.append(element("div", "sm-quiet", asked.help));
  const buttons = form.appendChild(element("div", "sm-keys"));
  buttons.append(element("button", "sm-key sm-primary", asked.submit), keyButton({ label: "Cancel" }, close));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const value = read();
    if (value !== undefined) give({ [asked.fills]: value });
  });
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
