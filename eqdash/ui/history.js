// A page writes the benchmark and shortlist into its URL as it opens. That must not cost a step of
// history, or Back would land on the bare URL and be sent forward again.
if (!window.eqdashHistory) {
  window.eqdashHistory = true;
  const push = history.pushState.bind(history);
  let arrived = performance.now();
  history.pushState = (state, title, url) => {
    const next = new URL(url, location.href);
    if (next.pathname !== location.pathname) arrived = performance.now();
    const added = [...next.searchParams.keys()].filter((key) => !new URLSearchParams(location.search).has(key));
    const settling = next.pathname === location.pathname && 10000 > performance.now() - arrived;
    if (settling && added.length && added.every((key) => key === "benchmark" || key === "shortlist")) {
      history.replaceState(state, title, url);
    } else {
      push(state, title, url);
    }
  };
}
