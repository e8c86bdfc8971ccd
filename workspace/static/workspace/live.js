// Keeps the element #live up to date for as long as the server gives it a data-every, in milliseconds.
"use strict";
(async () => {
  let live = document.getElementById("live");
  // The CSRF token differs on every page, and is no news.
  const gist = (element) => element.outerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
  while (live?.dataset.every) {
    await new Promise((resolve) => setTimeout(resolve, live.dataset.every));
    if (document.hidden) continue;
    const reply = await fetch(location.href).catch(() => null); // the server may be restarting
    if (!reply?.ok) continue;
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
    if (!fresh) return location.reload(); // logged out, or deleted
    if (gist(fresh) !== gist(live)) {
      live.replaceWith(fresh);
      live = fresh;
    }
  }
})();
