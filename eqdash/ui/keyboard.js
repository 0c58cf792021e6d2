// Sends every key pressed so far, since Streamlit keeps only the newest value when several come at once.
export default function ({ data, setStateValue }) {
  if (window.eqdashKeys?.purpose !== data.purpose) {
    window.eqdashKeys = { purpose: data.purpose, batch: String(Math.random()), keys: "" };
  }
  // The function runs again whenever the page is drawn, and there must be only one listener.
  window.removeEventListener("keydown", window.eqdashListener);
  const listener = (window.eqdashListener = (event) => {
    const key = event.key.toLowerCase();
    const isTyping = event.target.closest?.("input, textarea, [role=dialog], [role=listbox]");
    if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !data.wanted.includes(key)) return;
    window.eqdashKeys.keys += key;
    setStateValue("pressed", { ...window.eqdashKeys });
  });
  window.addEventListener("keydown", listener);
  return () => window.removeEventListener("keydown", listener);
}
