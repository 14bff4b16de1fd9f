// Streamlit ignores shortcuts while a box has the focus. Once a choice is made, hand the keys back to the page.
// M goes the other way, into the comment box.
export default function () {
  const listening = new AbortController();
  const release = () => setTimeout(() => document.activeElement?.matches("input") && document.activeElement.blur(), 50);
  const options = { capture: true, signal: listening.signal };
  document.addEventListener("keyup", (event) => ["Enter", "Escape"].includes(event.key) && release(), options);
  document.addEventListener(
    "click",
    // A click with no detail came from the space bar, and its user needs the focus to stay in sight.
    (event) => event.detail && event.target.closest?.("[role=option], [data-testid=stCheckbox]") && release(),
    options,
  );
  document.addEventListener(
    "keydown",
    (event) => {
      const box = document.querySelector("input[aria-label=Comment], input[aria-label=Reason]");
      const busy = event.target.matches("input, textarea") || event.ctrlKey || event.metaKey || event.altKey;
      if (event.key.toLowerCase() === "m" && box && !busy) {
        event.preventDefault();
        box.focus();
      }
    },
    options,
  );
  return () => listening.abort();
}
