// Streamlit ignores shortcuts only while a box has the focus, and a redraw can take the box away in mid-word.
// So typing lasts from M, or from entering a box, until the person ends it. Until then no key is a shortcut.
const NOTE_BOX = "input[aria-label=Comment], input[aria-label=Reason]";
const TEXT_BOX = "input[type=text], input[type=number], textarea";
const UNDO_BUTTON = "[class*=st-key-undo-]";

let typing = null; // While someone types: their box, and the text that is to follow them into its successor.

function enterNoteBox() {
  const box = document.querySelector(NOTE_BOX);
  if (!box || !typing?.isNote || typing.box?.isConnected) return;
  const { text } = typing;
  box.focus();
  // Unlike setting its value, this tells React.
  if (text && document.activeElement === box) {
    box.select();
    document.execCommand("insertText", false, text);
  }
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onKeyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea")) {
    // A note that is sent from a box on its way out could be lost.
    if (event.key === "Enter" && typing?.isNote && event.target.closest("[data-stale=true]")) swallow(event);
    else if (["Enter", "Escape"].includes(event.key)) typing = null;
  } else if (typing) {
    if (["Enter", "Escape", "Tab"].includes(event.key)) typing = null;
    else if (event.key.length === 1) {
      typing.text += event.key;
      swallow(event);
    }
  } else if (event.key.toLowerCase() === "m" && document.querySelector(`${NOTE_BOX}, ${UNDO_BUTTON}`)) {
    swallow(event);
    typing = { box: null, text: "", isNote: true };
    enterNoteBox();
  }
}

function onTyping({ target: box }) {
  if (box.matches(TEXT_BOX)) typing = { box, text: box.value, isNote: box.matches(NOTE_BOX) };
}

function onFocusOut({ target: box }) {
  setTimeout(() => typing?.box === box && box.isConnected && document.activeElement !== box && (typing = null));
}

// Once a choice is made, the keys go back to the page.
function handBackKeys() {
  if (!document.querySelector(UNDO_BUTTON)) return;
  const box = document.activeElement;
  setTimeout(() => box?.matches("input") && box.blur(), 50);
}

// The listeners outlast the component, which a redraw can remove too.
export default function () {
  if (window.secondMarkerKeys) return;
  window.secondMarkerKeys = true;
  const listen = (name, listener) => window.addEventListener(name, listener, true);
  listen("keydown", onKeyDown);
  listen("keyup", (event) => ["Enter", "Escape"].includes(event.key) && !typing?.isNote && handBackKeys());
  listen("focusin", onTyping);
  listen("input", onTyping);
  listen("focusout", onFocusOut);
  listen("pointerdown", (event) => event.target !== typing?.box && (typing = null));
  // A click with no detail came from the space bar, and its user needs the focus to stay in sight.
  listen("click", (event) => {
    if (event.detail && event.target.closest?.("[role=option], [data-testid=stCheckbox]")) setTimeout(handBackKeys);
  });
  new MutationObserver(enterNoteBox).observe(document.body, { childList: true, subtree: true });
}
