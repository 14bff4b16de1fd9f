// Which card is in view. A key moves on at once, to a card that the server sent ahead. Whenever the server
// knows of all that was done here, its own choice of card stands.

const SEEING_MS = 150; // A key that comes sooner after a new card is the second half of a double press.
const NOTICING_MS = 500; // A key that comes sooner after a card was changed unasked was meant for the old one.
const ANY = "";
const WAITING = {
  sides: [{
    html: '<p class="sm-quiet">Getting the next card…</p><div class="sm-keys"><div class="sm-slot" data-slot="undo"></div></div>',
    keys: [],
  }],
};

class Deck {
  root = element("div", "sm-deck");
  saving = element("div", "sm-text sm-quiet sm-saving");
  card = null;
  side = 0;
  keysBefore = [];
  next = null; // With no card in view: the place to show as soon as it comes, ANY, or null to leave it to the server.
  refusedPlace = null;
  sidesDecidedOn = new Map(); // A card that is refused or undone comes back on the same side.
  undosAsked = []; // For each Undo that is still to be sent: "key" or "button".
  undoAskedAt = -Infinity;
  isUndoing = false; // From an Undo until the next card is in view.
  drafts = new Map();
  typedAhead = null; // What is typed after M while there is no box for it.

  constructor() {
    this.saving.setAttribute("role", "status");
    addEventListener("keydown", (event) => this.onKey(event), true);
    addEventListener("pointerdown", () => (this.typedAhead = null), true);
    addEventListener("beforeunload", (event) => this.hasUnsentText() && event.preventDefault());
    handBackKeys(this.root);
  }

  connect({ data, parentElement }) {
    if (data.name !== this.data?.name) {
      this.form?.remove();
      this.card = this.itemId = this.refusedPlace = null;
      [this.next, this.undosAsked] = [ANY, []];
    }
    [this.data, this.page] = [data, location.pathname];
    for (const [digest, html] of Object.entries(data.pictures)) outbox.pictures.set(digest, html);
    if (this.root.parentNode !== parentElement) parentElement.append(this.root);
    outbox.drawn(data.heard);
    this.update();
  }

  update() {
    if (location.pathname !== this.page) this.undosAsked = [];
    if (!this.root.isConnected) return;
    if (!this.isTyping()) this.chooseCard();
    this.drawSaving();
  }

  chooseCard() {
    const { cards, at, heard } = this.data;
    const settled = new Set(outbox.undrawn.flatMap((entry) => entry.settles));
    const open = cards.filter((card) => !card.answer_ids.some((id) => settled.has(id)));
    const find = (place) => open.find((card) => card.place === place);
    if (this.refusedPlace !== null) {
      const place = this.refusedPlace;
      this.refusedPlace = null;
      this.leave(null, place, NOTICING_MS);
    } else if (outbox.knowsAll(heard)) {
      if (this.undosAsked.length) this.sendUndo();
      else this.show(cards[at]);
    } else if (this.card) this.show(find(this.card.place) ?? this.card);
    else if (this.next !== null) {
      const card = this.next === ANY ? open[0] : find(this.next);
      this.show(card ?? null);
      if (card) outbox.look(this.data.name, card.place);
    }
  }

  // `place` is what the server is told.
  leave(next, place, pause = SEEING_MS) {
    Object.assign(this, { card: null, next, pause });
    outbox.look(this.data.name, place);
    if (next === null) this.show(null);
    this.update();
  }

  show(card) {
    const before = this.card;
    const isSame = before && card && before.place === card.place && before.sides.length === card.sides.length;
    const decidedOn = this.sidesDecidedOn.get(`${this.data.name} ${card?.place}`);
    if (!isSame) this.side = Math.max(0, card?.sides.findIndex((side) => side.name === decidedOn) ?? 0);
    if (card) this.isUndoing = false;
    this.keysBefore = isSame ? before.sides[this.side].keys : [];
    this.card = card;
    if (card && !before) this.holdKeys(this.pause ?? SEEING_MS);
    else if (card && !(isSame && meansTheSame(before.sides[this.side], card.sides[this.side]))) {
      this.holdKeys(NOTICING_MS);
    }
    if (card?.item_id && !isSame) {
      this.hasMoved = Boolean(this.itemId) && this.itemId !== card.item_id;
      this.itemId = card.item_id;
    }
    this.draw();
  }

  holdKeys(milliseconds) {
    this.readyAt = performance.now() + milliseconds;
    this.root.dataset.ready = false;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => (this.root.dataset.ready = Boolean(this.card)), milliseconds + 1);
  }

  press(key, filled = {}, at = performance.now()) {
    if (!this.card || key.disabled || (key.choice && at < this.readyAt) || !this.putFormAway()) return;
    this.box?.blur(); // On a touch screen, a tap on a button may leave the focus in the box.
    if (key.flips) {
      [this.side, this.keysBefore] = [1 - this.side, []];
      return this.draw();
    }
    if (key.form && !Object.keys(filled).length) return this.openForm(key);
    if (key.choice) this.send(key, filled);
    if (!key.stays) this.leave(key.opens ?? ANY, key.opens ?? ANY);
  }

  send(key, filled) {
    const { card } = this;
    const side = card.sides[this.side];
    const reason = card.note && !card.note.action;
    const draft = this.draftOf(reason ? card.note : key);
    const choice = { ...key.choice, ...(reason ? { text: this.drafts.get(draft) ?? "" } : {}), ...filled };
    this.drafts.delete(draft);
    this.sidesDecidedOn.set(`${this.data.name} ${card.place}`, side.name);
    const about = { deck: this.data.name, place: card.place, name: side.name, label: key.label, draft };
    outbox.add({ ...about, ticket: side.ticket, choice, settles: key.stays ? [] : side.settles });
    if (!key.stays) return;
    outbox.look(this.data.name, card.place);
    this.update();
  }

  // It waits for the decisions and undos before it, since the server says which step is the last.
  askForUndo(by, at = performance.now()) {
    const awaitsRefusedCard = !this.card && this.next === null && !this.isUndoing;
    if (awaitsRefusedCard || at < this.undoAskedAt + SEEING_MS) return;
    if ((!outbox.undrawn.length && !this.canUndo(by)) || !this.putFormAway()) return;
    this.undosAsked.push(by);
    Object.assign(this, { card: null, next: null, pause: SEEING_MS, isUndoing: true, undoAskedAt: at });
    this.show(null);
    this.update();
  }

  canUndo(by) {
    return this.data.undo.ticket && (by === "button" || this.data.undo.shortcut);
  }

  sendUndo() {
    if (!this.canUndo(this.undosAsked.shift())) return this.chooseCard();
    outbox.add({ ticket: this.data.undo.ticket, choice: { action: "undo" }, label: "Undo", settles: [] });
    outbox.look(this.data.name, null);
  }

  bringBack({ deck, place, draft, choice }) {
    if (choice.text) this.drafts.set(draft, choice.text);
    [this.undosAsked, this.isUndoing] = [[], false]; // They counted on the step that has been refused.
    if (deck === this.data.name) this.refusedPlace ??= place;
  }

  draftOf({ label }) {
    return `${this.data.name} ${this.card.answer_ids} ${label}`;
  }

  // Drawing the card again would take an open form away, even one that has lost the focus.
  isTyping() {
    return this.form?.isConnected || this.box === document.activeElement;
  }

  hasUnsentText() {
    const boxes = [this.box, this.form?.querySelector("textarea")];
    return boxes.some((box) => box?.isConnected && box.value.trim());
  }

  // Returns false if it holds a comment, which another key must neither lose nor send.
  putFormAway() {
    const comment = this.form?.isConnected && this.form.querySelector("textarea");
    // The complaint takes the focus. In the box, the keys that follow would become part of the comment.
    const save = this.form?.querySelector("button");
    if (comment && comment.value.trim()) complain(save, "Save this comment, or cancel it, first.");
    else this.form?.remove();
    return !this.form?.isConnected;
  }

  onKey(event) {
    const isTyped = event.target.matches?.("input, textarea, select, [role=dialog] *, .sm-form *");
    if (!this.root.isConnected || event.ctrlKey || event.metaKey || event.altKey || isTyped) return;
    const shortcut = shortcutOf(event);
    const key = this.card?.sides[this.side].keys.find((each) => [each.shortcut, each.alias].includes(shortcut));
    if (this.typedAhead !== null) {
      if (["Enter", "Escape", "Tab"].includes(event.key)) this.typedAhead = null;
      else if (event.key.length === 1) this.typedAhead += event.key;
    } else if (shortcut === "M") {
      if (this.box?.isConnected) this.box.focus();
      else this.typedAhead = "";
    } else if (event.repeat && (!key || key.choice)) return; // A key that is held down moves, but decides once.
    else if (shortcut === "U") this.askForUndo("key", event.timeStamp);
    else if (key) this.press(key, {}, event.timeStamp);
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  draw() {
    const card = this.card ?? WAITING;
    const { html, keys } = card.sides[this.side];
    const digest = new Map(this.data.picturesOf).get(card.item_id);
    const look = JSON.stringify([this.data.name, card.place, html, keys, digest]);
    if (look === this.look) return;
    this.look = look;
    const focused = this.root.contains(document.activeElement) && document.activeElement.dataset.label;
    this.root.style.minHeight = this.card ? "" : `${this.root.offsetHeight}px`;
    if (!this.card) this.root.dataset.ready = false;
    this.root.innerHTML = html;
    for (const key of keys) this.drawKey(key);
    this.keysBefore = [];
    if (outbox.pictures.has(digest)) this.slot("pictures").innerHTML = outbox.pictures.get(digest);
    for (const badge of this.root.querySelectorAll(".sm-badge")) badge.hidden = !this.hasMoved;
    if (card.note) this.drawNote(card.note);
    this.drawSaving();
    if (focused && !this.isTyping()) this.root.querySelector(`[data-label="${CSS.escape(focused)}"]`)?.focus();
  }

  // A button that has taken another's place under the pointer must not get the click that was meant for that one.
  drawKey(key) {
    const slot = this.slot(key.slot);
    const there = this.keysBefore.filter((other) => other.slot === key.slot)[slot.children.length];
    const readyAt = there && there.label !== key.label ? performance.now() + NOTICING_MS : 0;
    slot.append(keyButton(key, () => performance.now() >= readyAt && this.press(key)));
  }

  slot(name) {
    return this.root.querySelector(`[data-slot="${name}"]`);
  }

  drawNote(note) {
    const draft = this.draftOf(note);
    const box = (this.box = noteBox(note, (this.drafts.get(draft) ?? "") + (this.typedAhead ?? "")));
    box.onkeydown = (event) => {
      if (["Enter", "Escape"].includes(event.key) && !event.isComposing) box.blur();
    };
    box.onblur = () => {
      if (document.activeElement === box) return; // Only the window has lost the focus.
      this.drafts.set(draft, box.value);
      if (note.action && box.value.trim() && this.card) {
        const text = box.value;
        box.value = "";
        this.send({ label: note.label, choice: { action: note.action }, stays: true }, { text });
      } else setTimeout(() => this.update());
    };
    this.slot("note").append(box);
    if (this.typedAhead !== null) box.focus();
    this.typedAhead = null;
  }

  openForm(key) {
    const close = () => {
      this.form.remove();
      setTimeout(() => this.update());
    };
    const give = (filled) => {
      close();
      this.press(key, filled, Infinity);
    };
    const draft = this.draftOf(key);
    this.form = choiceForm(key.form, this.drafts.get(draft) ?? "", give, close);
    if (key.form.fills === "text") this.form.oninput = (event) => this.drafts.set(draft, event.target.value);
    this.slot(key.slot).parentElement.after(this.form);
    this.form.querySelector("input, textarea").focus();
    this.form.scrollIntoView({ block: "nearest" });
  }

  drawSaving() {
    const { label, shortcut, ticket, said } = this.data.undo;
    const unsaved = outbox.unsaved.map((entry) => outbox.describe(entry));
    if (unsaved.length) unsaved.push(...this.undosAsked.map(() => "then Undo"));
    const lines = [outbox.news, this.isUndoing ? "" : said, unsaved.length ? `Not saved yet: ${unsaved.join("; ")}` : ""];
    const text = lines.filter(Boolean).join("\n");
    if (this.saving.textContent !== text) this.saving.textContent = text;
    const look = { label, shortcut, disabled: !ticket && !outbox.undrawn.length };
    const slot = this.slot("undo");
    if (!slot || slot.dataset.look === JSON.stringify(look)) return;
    slot.dataset.look = JSON.stringify(look);
    slot.replaceChildren(keyButton(look, () => this.askForUndo("button")), this.saving);
  }
}

// Whether a key that was on its way to one side would do the same on the other. A key may come or go.
function meansTheSame(one, other) {
  const choiceOf = (side, { shortcut }) => JSON.stringify(side.keys.find((key) => key.shortcut === shortcut)?.choice);
  const hasChanged = (key) => key.shortcut && ![undefined, choiceOf(one, key)].includes(choiceOf(other, key));
  return one.asks === other.asks && !one.keys.some(hasChanged);
}

export default (component) => (outbox.deck ??= new Deck()).connect(component);
