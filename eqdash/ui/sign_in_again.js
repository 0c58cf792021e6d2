// When a sign-in ends, ask for the password over the page, so that the visitor carries on from where they were.
window.eqdashSignIn ??= (() => {
  const made = (tag, fields, ...children) => {
    const element = Object.assign(document.createElement(tag), fields);
    element.append(...children);
    return element;
  };
  const password = made("input", { type: "password", required: true, autocomplete: "current-password" });
  const cause = made("p", { role: "alert" });
  const form = made(
    "form", {},
    made("h2", {}, "Your sign-in has ended"),
    made("label", {}, "Password", password),
    made("button", {}, "Sign in"),
    cause,
  );
  const dialog = made("dialog", { className: "eq-sign-in" }, form);
  document.body.append(dialog);
  // Streamlit opens a box of its own when the connection is lost. That would take a click here for one outside itself,
  // and would take the focus back, unless this box is marked as being above it.
  dialog.dataset.reactAriaTopLayer = "true";

  const check = async () => {
    const answer = await fetch("./signed-in").catch(() => null);
    if (answer?.status === 401 && !dialog.open) dialog.showModal();
    if (answer?.status === 204) dialog.close();
  };
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = new URLSearchParams({ password: password.value });
    const answer = await fetch("./signed-in", { method: "POST", body }).catch(() => null);
    const page = new DOMParser().parseFromString((await answer?.text()) ?? "", "text/html");
    cause.textContent = answer ? page.querySelector("[role=alert]")?.textContent : "eqdash does not answer.";
    password.value = "";
    await check();
  });
  return setInterval(check, 3000);
})();
