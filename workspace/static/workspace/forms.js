// Back fetches an admin page anew, and the browser then fills in what was typed before. To the server it must
// stay the page that it was, or its form would act again, or overwrite what has changed since.
"use strict";
{
  const shownInputs = () => [...document.querySelectorAll("input[name=shown]")];
  const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const first = (cameBack && history.state?.firstLoad) || {
    token: document.querySelector("input[name=csrfmiddlewaretoken]")?.value ?? "",
    shown: shownInputs().map((input) => input.value),
  };
  const remember = () => history.replaceState({ ...history.state, firstLoad: first }, "");
  remember();

  const valuesOf = (form) => String(new URLSearchParams(new FormData(form)));
  function holdsTyping(form) {
    const untouched = form.cloneNode(true);
    untouched.reset();
    return valuesOf(untouched) !== valuesOf(form);
  }

  // The browser has filled the forms in by then.
  addEventListener("pageshow", () => setTimeout(() => {
    if (!cameBack) return;
    shownInputs().forEach((input, place) => {
      if (first.shown[place] && holdsTyping(input.form)) input.value = first.shown[place];
      else first.shown[place] = input.value;
    });
    remember();
  }), { once: true });

  document.addEventListener("submit", ({ target: form }) => {
    if (form.method !== "post" || form.elements.first_token) return;
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "first_token", value: first.token }));
  });
}
