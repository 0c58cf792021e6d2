// Notes the keys that are pressed while a page shows buttons with keys. The component in keyboard.js sends them.
// That component loads later than the buttons do, so this part runs with the page, and keeps the keys until then.
window.eqdashKeyPresses ??= (() => {
  const presses = { waiting: "", send: null };
  window.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase() ?? "";
    const isTyping = event.target.closest?.("input, textarea, [role=dialog], [role=listbox]");
    if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key.length !== 1 || !document.querySelector('[class*="st-key-press-"]')) return;
    presses.waiting += key;
    presses.send?.();
  });
  // After a click or Back, another transcript may be on the screen than the one that the keys were meant for.
  for (const type of ["click", "popstate"]) window.addEventListener(type, () => (presses.waiting = ""), true);
  return presses;
})();
