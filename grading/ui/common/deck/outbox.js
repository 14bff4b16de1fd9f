// The decisions that this tab has made and the server has not yet saved. They go in order, one message at a
// time, and again until each has a receipt. They outlast a reload in sessionStorage, which gets no response's text.

const element = (tag, className, text = "") =>
  Object.assign(document.createElement(tag), { className, textContent: text });

class Outbox {
  static STORE = "second-marker-unsaved";
  static PATIENCE_MS = 3000;

  unsaved = JSON.parse(sessionStorage.getItem(Outbox.STORE) ?? "[]");
  undrawn = [...this.unsaved]; // These, and saved ones that the deck's cards do not know of yet.
  hasMoreToSend = this.unsaved.length > 0;
  serial = Date.now();
  lastSent = null;
  isAwaiting = false;
  isOverdue = false;
  view = null;
  news = "";
  pictures = new Map();
  deck = null;
  panel = element("div", "sm-outbox");
  overdue = element("div", "sm-text sm-notice sm-warning");

  constructor() {
    this.overdue.setAttribute("role", "alert");
    addEventListener("beforeunload", (event) => this.unsaved.length && event.preventDefault());
  }

  connect({ data, parentElement, setTriggerValue }) {
    this.send = (message) => setTriggerValue("message", message);
    if (this.panel.parentNode !== parentElement) parentElement.append(this.panel);
    // A server that has started afresh has heard nothing, and its cards know of all that was saved.
    if (data.heard === null && !this.isAwaiting) [this.lastSent, this.undrawn] = [null, [...this.unsaved]];
    for (const entry of this.unsaved) if (entry.id in data.receipts) this.settle(entry, data.receipts[entry.id]);
    if (this.isAwaiting && data.heard === this.lastSent) {
      this.isOverdue = false;
      // The next message would stop the page before it has dealt more cards.
      this.after(this.deck?.root.isConnected ? Outbox.PATIENCE_MS : 0, () => this.release());
    }
    this.changed();
    this.deck?.update();
  }

  add(entry) {
    entry.id = `${++this.serial}-${Math.random()}`;
    this.unsaved.push(entry);
    this.undrawn.push(entry);
    for (const notice of this.panel.querySelectorAll("[data-place]")) {
      if (notice.dataset.place === entry.place && entry.settles.length) notice.remove();
    }
    this.news = "";
    this.hasMoreToSend = true;
  }

  look(deck, place) {
    this.view = place === null ? null : { deck, place };
    this.hasMoreToSend = true;
    this.changed();
  }

  drawn(heard) {
    this.undrawn = this.undrawn.filter((entry) => !(entry.sentIn <= heard));
    if (this.isAwaiting && heard === this.lastSent) this.release();
  }

  knowsAll(heard) {
    return !this.hasMoreToSend && !this.isAwaiting && (this.lastSent === null || heard === this.lastSent);
  }

  changed() {
    const kept = this.unsaved.map(({ name, sentIn, ...rest }) => rest);
    sessionStorage.setItem(Outbox.STORE, JSON.stringify(kept));
    const count = this.unsaved.length;
    this.overdue.textContent =
      `${count === 1 ? "1 decision is" : `${count} decisions are`} not saved yet, because Second Marker has not ` +
      "answered. Keep this tab open: saving goes on by itself when it does.";
    if (!(this.isOverdue && count)) this.overdue.remove();
    else if (!this.overdue.isConnected) this.panel.append(this.overdue);
    if (this.hasMoreToSend && !this.isAwaiting && this.send) {
      this.isAwaiting = true;
      this.lastSent = ++this.serial;
      // Not until the next card has been painted, since sending makes Streamlit redraw.
      this.after(30, () => this.transmit());
    }
  }

  transmit() {
    this.lastSent = ++this.serial;
    this.hasMoreToSend = false;
    for (const entry of this.unsaved) entry.sentIn ??= this.lastSent;
    const entries = this.unsaved.map(({ id, ticket, choice }) => ({ id, ticket, choice }));
    const message = { serial: this.lastSent, entries, view: this.view, pictures: [...this.pictures.keys()] };
    if (this.panel.isConnected) this.send(message);
    this.after(Outbox.PATIENCE_MS, () => {
      this.isOverdue = true;
      this.transmit();
      this.changed();
    });
  }

  release() {
    clearTimeout(this.timer);
    this.isAwaiting = this.isOverdue = false;
    if (!this.hasMoreToSend) this.view = null;
    this.changed();
  }

  after(milliseconds, act) {
    clearTimeout(this.timer);
    this.timer = setTimeout(act, milliseconds);
  }

  settle(entry, { refusal, warning, news }) {
    this.news = news;
    this.unsaved = this.unsaved.filter((other) => other !== entry);
    if (refusal) {
      this.tell("error", `Not saved: ${this.describe(entry)}. ${refusal}`).dataset.place = entry.place;
      this.deck?.bringBack(entry);
    } else if (warning) this.tell("warning", `Saved: ${this.describe(entry)}. ${warning}`);
  }

  describe({ choice, name, label }) {
    const chosen = choice.score ?? label;
    return name ? `${chosen} for ${name}` : `${chosen}`;
  }

  // It stays until it is dismissed, since the marker may be several cards further on.
  tell(kind, message) {
    const notice = element("div", `sm-notice sm-${kind}`);
    const dismiss = element("button", "sm-key", "Dismiss");
    dismiss.onclick = () => notice.remove();
    notice.setAttribute("role", "alert");
    notice.append(element("div", "sm-text", message), dismiss);
    this.panel.append(notice);
    return notice;
  }
}

const outbox = (window.secondMarkerOutbox ??= new Outbox());
