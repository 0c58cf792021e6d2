// Buttons act once, and on what is on the screen.
window.eqdashButtons ??= (() => {
  // The page may be drawn again between the two clicks of a double click. The second would then rate the next
  // transcript, or keep the next item, unread.
  const ONE_AT_A_TIME = ["press-", "keep-", "drop-", "take-back-"].map((key) => `[class*="st-key-${key}"]`).join();
  const dropSecondClick = (event) => {
    if (event.detail < 2 || !event.target.closest?.(ONE_AT_A_TIME)) return;
    event.stopPropagation();
    event.preventDefault();
  };
  for (const type of ["mousedown", "click"]) document.addEventListener(type, dropSecondClick, true);

  // Leaving a field sends what was typed in it, and a download that starts meanwhile is of the page as it was.
  // So such a click is held until the page has been at rest for a moment, and is then made again.
  const DOWNLOAD = '[data-testid="stDownloadButton"] button';
  const LOOK_EVERY_MS = 50, AT_REST_MS = 400;
  const isBusy = () => document.querySelector(".stApp").dataset.testScriptState !== "notRunning";
  let hasTyped = false, isHolding = false;
  document.addEventListener("input", () => (hasTyped = true), true);

  const clickOnceAtRest = (button) => {
    const label = button.innerText;
    const withThatLabel = () => [...document.querySelectorAll(DOWNLOAD)].filter((other) => other.innerText === label);
    const place = withThatLabel().indexOf(button);
    let restingFor = 0;
    isHolding = true;
    const timer = setInterval(() => {
      restingFor = isBusy() ? 0 : restingFor + LOOK_EVERY_MS;
      if (restingFor < AT_REST_MS) return;
      clearInterval(timer);
      hasTyped = isHolding = false;
      withThatLabel()[place]?.click();
    }, LOOK_EVERY_MS);
  };
  const holdDownload = (event) => {
    const button = event.isTrusted && event.target.closest?.(DOWNLOAD);
    if (!button || !(hasTyped || isHolding)) return;
    if (!isHolding) clickOnceAtRest(button);
    if (event.type === "click") event.stopPropagation();
  };
  // The button may be replaced before the mouse is let go, and then there is no click at all.
  for (const type of ["mousedown", "click"]) document.addEventListener(type, holdDownload, true);
  return true;
})();
