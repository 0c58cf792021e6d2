// Tells a test when the page has dealt with what it just did, so that the test need not sleep.
(() => {
  // Milliseconds without a message or a change to the page. A page that polls is never quiet for long, so after the
  // longer time it is enough that no script is running.
  const QUIET = 70, LONG_ENOUGH = 400;
  let lastSent = 0, lastHeard = 0, lastChanged = 0;

  window.WebSocket = class extends WebSocket {
    constructor(...all) {
      super(...all);
      this.addEventListener("message", () => { lastHeard = Date.now(); });
    }
    send(data) {
      lastSent = Date.now();
      super.send(data);
    }
  };
  new MutationObserver(() => { lastChanged = Date.now(); }).observe(document, { subtree: true, childList: true });

  window.hasSentSince = (began) => lastSent >= began;
  window.hasSettled = (began) => {
    const isIdle = document.querySelector("[data-testid=stApp][data-test-script-state=notRunning]");
    if (!isIdle || !lastHeard || lastHeard < lastSent) return false;
    const now = Date.now();
    return now - began > LONG_ENOUGH || now - Math.max(began, lastHeard, lastChanged) > QUIET;
  };
})();
