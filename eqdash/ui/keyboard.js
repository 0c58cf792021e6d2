// Sends every key pressed so far, since Streamlit keeps only the newest value when several come at once.
export default function ({ data, setStateValue }) {
  if (window.eqdashKeys?.purpose !== data.purpose) {
    window.eqdashKeys = { purpose: data.purpose, batch: String(Math.random()), keys: "" };
  }
  const presses = window.eqdashKeyPresses;
  const send = () => {
    const keys = [...presses.waiting].filter((key) => data.wanted.includes(key)).join("");
    presses.waiting = "";
    if (!keys) return;
    window.eqdashKeys.keys += keys;
    setStateValue("pressed", { ...window.eqdashKeys });
  };
  presses.send = send;
  send();
  // The function runs again whenever the page is drawn, and an earlier run must not undo a later one.
  return () => {
    if (presses.send === send) presses.send = null;
  };
}
