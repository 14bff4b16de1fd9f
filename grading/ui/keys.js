// Streamlit ignores shortcuts while a box has the focus. Once a choice is made, hand the keys back to the page.
export default function () {
  const listening = new AbortController();
  const release = () => setTimeout(() => document.activeElement?.matches("input") && document.activeElement.blur(), 50);
  const options = { capture: true, signal: listening.signal };
  document.addEventListener("keyup", (event) => event.key === "Enter" && release(), options);
  document.addEventListener("click", (event) => event.target.closest?.("[role=option]") && release(), options);
  return () => listening.abort();
}
